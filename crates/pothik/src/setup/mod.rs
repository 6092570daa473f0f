//! Makes an installation, or adds a city to one.

mod tariffs;
mod template;

use std::fs::{self, OpenOptions};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail};
use indicatif::{ProgressBar, ProgressStyle};
use jiff::tz::TimeZone;
use pothik_accounts::Secret;
use pothik_geo::BoundingBox;
use pothik_roads::{DriveOn, ImportError, ImportProgress, RoadMap};
use pothik_server::config::read_text;
use pothik_server::{CitySettings, Config};
use pothik_units::{CityId, Currency};

pub(crate) const CONFIG_FILE: &str = "pothik.toml";

/// Its paths are absolute, or relative to the installation's folder.
pub(crate) struct NewCity {
    pub(crate) id: CityId,
    pub(crate) map: PathBuf,
    pub(crate) currency: Currency,
    pub(crate) timezone: TimeZone,
    pub(crate) bbox: Option<BoundingBox>,
    pub(crate) area: Option<PathBuf>,
    pub(crate) speed_kmh: Option<f64>,
    pub(crate) drive_on: DriveOn,
}

impl NewCity {
    /// For the demo and the simulator, which have only a map to go by.
    pub(crate) fn example(id: CityId, map: PathBuf) -> anyhow::Result<Self> {
        let (currency, timezone, drive_on) = ("USD".parse()?, TimeZone::UTC, DriveOn::Right);
        Ok(Self { id, map, currency, timezone, bbox: None, area: None, speed_kmh: None, drive_on })
    }

    /// What `pothik init` would write for it.
    pub(crate) fn settings(&self) -> anyhow::Result<CitySettings> {
        let config: Config = toml::from_str(&template::city_section(self)?)?;
        Ok(config.city(&self.id)?.clone())
    }
}

/// The config file is written last, so after any failure the same command can be run again.
pub(crate) fn add_city(
    folder: &Path,
    city: &NewCity,
    own_prefix: Option<&str>,
) -> anyhow::Result<(Config, RoadMap)> {
    let (file, id) = (folder.join(CONFIG_FILE), &city.id);
    let is_first = !file.exists();
    let before = if is_first { template::INSTALLATION.to_owned() } else { read_text(&file)? };
    if Config::parse(&before, &file)?.cities.contains_key(id) {
        bail!("{CONFIG_FILE} already has the city {id}: edit it there, or give another --city");
    }
    let section = template::city_section(city)?;
    let mut config = Config::parse(&format!("{before}{section}"), &file)?;
    if let Some(prefix) = own_prefix {
        config.keep_apart(prefix).map_err(|problem| anyhow!(problem))?;
    }
    let map = import(&config, id)?;

    make_secret(&config.auth.secret_file)?;
    config.accounts_store().open_accounts()?;
    config.city_store(id).open_city()?;
    let text = if is_first { before + &section } else { section };
    let append = || {
        let mut file = OpenOptions::new().create(true).append(true).open(&file)?;
        file.write_all(text.as_bytes()).and_then(|()| file.sync_all())
    };
    append().with_context(|| format!("cannot write {}", file.display()))?;
    Ok((config, map))
}

fn import(config: &Config, id: &CityId) -> anyhow::Result<RoadMap> {
    let city = config.city(id)?;
    let (options, cache) = (city.import_options()?, config.map_cache(id));
    import_showing_progress(id, |progress| {
        RoadMap::import_cached(&city.map, &options, &cache, progress)
    })
}

pub(crate) fn import_showing_progress(
    id: &CityId,
    import: impl FnOnce(&mut (dyn FnMut(ImportProgress) + Send)) -> Result<RoadMap, ImportError>,
) -> anyhow::Result<RoadMap> {
    let bar = ProgressBar::new(100)
        .with_style(ProgressStyle::with_template("{bar:30} {percent:>3}% {msg}")?);
    let mut last_stage = None;
    let map = import(&mut |progress| {
        bar.set_position((progress.fraction * 100.0) as u64);
        if last_stage.replace(progress.stage) != Some(progress.stage) {
            bar.set_message(progress.stage.to_string());
            if bar.is_hidden() {
                eprintln!("{id}: {}", progress.stage);
            }
        }
    });
    bar.finish_and_clear();
    Ok(map?)
}

/// Leaves an existing secret alone, since tokens depend on it.
fn make_secret(file: &Path) -> anyhow::Result<()> {
    let write = || {
        let folder = file.parent().unwrap_or(Path::new(""));
        fs::create_dir_all(folder)?;
        // Readable by its owner alone, and whole or absent.
        let mut secret = tempfile::NamedTempFile::new_in(folder)?;
        writeln!(secret, "{}", Secret::random().reveal())?;
        secret.as_file().sync_all()?;
        match secret.persist_noclobber(file) {
            Err(refused) if refused.error.kind() != ErrorKind::AlreadyExists => Err(refused.error),
            _ => Ok(()),
        }
    };
    write().with_context(|| format!("cannot write {}", file.display()))
}
