use std::collections::BTreeMap;
use std::fmt::Write;

use anyhow::bail;
use pothik_city::{Breach, Verification};
use pothik_server::Config;
use pothik_units::CityId;
use serde_json::json;

use super::ConfigFile;
use crate::output::Output;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    config: ConfigFile,
}

#[tokio::main(flavor = "current_thread")]
pub(crate) async fn run(args: Args, output: Output) -> anyhow::Result<()> {
    let config = args.config.load()?;
    let (mut cities, mut text) = (BTreeMap::new(), String::new());
    for id in config.cities.keys() {
        // One city's unreadable database must not hide what is wrong in the next.
        let verification = verify_city(&config, id).await.unwrap_or_else(|error| Verification {
            breaches: vec![Breach { rule: "store_is_readable", detail: format!("{error:#}") }],
            ..Verification::default()
        });
        let Verification { rides, events, postings, breaches } = &verification;
        writeln!(
            text,
            "{id}: {rides} rides, {events} events, {postings} postings, {} breaches",
            breaches.len()
        )?;
        breaches
            .iter()
            .try_for_each(|Breach { rule, detail }| writeln!(text, "  {rule}: {detail}"))?;
        cities.insert(id, verification);
    }
    let is_clean = cities.values().all(|city| city.breaches.is_empty());
    output.print(&json!({ "ok": is_clean, "cities": cities }), text)?;
    if !is_clean {
        bail!("the stored history breaks its invariants");
    }
    Ok(())
}

async fn verify_city(config: &Config, id: &CityId) -> anyhow::Result<Verification> {
    // One that was created here would be empty, and so always clean.
    let store = config.city_store(id).open_existing_city()?;
    Ok(pothik_city::verify(store.as_ref()).await?)
}
