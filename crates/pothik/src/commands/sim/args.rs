//! The flags of `pothik sim`.

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use jiff::tz::TimeZone;
use pothik_server::config::read_time_zone;
use pothik_sim::behaviour::Behaviour;
use pothik_sim::policy::PolicyChoice;
use pothik_sim::records::{ColumnNames, DateStyle};
use pothik_units::{CityId, VehicleClass};

const MOST_CARS: usize = 200_000;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// OpenStreetMap PBF, XML or gzipped XML [default: the city's map, or a generated town]
    #[arg(long, value_name = "FILE")]
    pub(super) map: Option<PathBuf>,
    /// How many cars; give several to compare them
    #[arg(long, value_name = "N", required = true, num_args = 1.., value_parser = fleet_sizes)]
    pub(super) fleet: Vec<FleetSizes>,
    /// nearest, eta, batch or full; may be repeated. Settings may follow, as in
    /// full:repositioning=false [default: full, or the city's own]
    #[arg(long = "policy", value_name = "NAME", value_delimiter = ',', num_args = 1..)]
    pub(super) policies: Vec<PolicyChoice>,
    /// The median trip's mean speed [default: as the trips' durations imply]
    #[arg(long, value_name = "V", value_parser = within(2.0..=150.0))]
    pub(super) speed_kmh: Option<f64>,
    /// Match the cars' fixes to the roads, and dispatch on the live speeds that they show
    #[arg(long)]
    pub(super) live_traffic: bool,
    /// Decides where cars start, and every other draw
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub(super) seed: u64,
    /// Also write an HTML page with charts and maps
    #[arg(long, value_name = "FILE.html")]
    pub(super) report: Option<PathBuf>,
    /// Take tariffs, zones and settings from this installation
    #[arg(long, value_name = "FILE")]
    pub(super) config: Option<PathBuf>,
    /// Which of its cities, where it has several
    #[arg(long, value_name = "ID", requires = "config")]
    pub(super) city: Option<CityId>,
    /// The class of every car and request
    #[arg(long, value_name = "CLASS", default_value = "car")]
    pub(super) vehicle: VehicleClass,
    /// How many runs go at once [default: the cores, up to 4]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..))]
    pub(super) jobs: Option<u8>,
    #[command(flatten)]
    pub(super) demand: DemandArgs,
    #[command(flatten)]
    pub(super) behaviour: BehaviourArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Demand")]
pub(super) struct DemandArgs {
    /// Past trips, as CSV or gzipped CSV [default: generated demand]
    #[arg(id = "demand", long = "demand", value_name = "FILE")]
    pub file: Option<PathBuf>,
    /// Names columns that are not recognised, as in pickup_lat=Breite,pickup_time=3
    #[arg(long, value_name = "FIELD=COLUMN,...", requires = "demand")]
    pub columns: Option<ColumnNames>,
    /// How to read dates that the file leaves open, such as 01/02/2026
    #[arg(long, value_name = "STYLE", requires = "demand")]
    pub dates: Option<DateStyle>,
    /// The zone of times that are written without one [default: the city's, or UTC]
    #[arg(long, value_name = "IANA", value_parser = read_time_zone)]
    pub timezone: Option<TimeZone>,
    /// Of generated demand [default: 3 for each car of the first fleet]
    #[arg(long, value_name = "N", conflicts_with = "demand", value_parser = within(1.0..=1e6))]
    pub requests_per_hour: Option<f64>,
    /// Of generated demand
    #[arg(long, value_name = "H", default_value_t = 1.0, conflicts_with = "demand")]
    #[arg(value_parser = within(0.01..=744.0))]
    pub hours: f64,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Imperfections")]
pub(super) struct BehaviourArgs {
    /// The chance that a driver accepts an offer
    #[arg(long, value_name = "P", default_value_t = ideal().accept, value_parser = within(0.0..=1.0))]
    accept: f64,
    /// The mean time that a driver takes to answer; some answers come too late
    #[arg(long, value_name = "S", default_value_t = ideal().answer.as_secs_f64())]
    #[arg(value_parser = within(0.0..=600.0))]
    answer_s: f64,
    /// The chance that a driver follows a suggestion to move
    #[arg(long, value_name = "P", default_value_t = ideal().follow, value_parser = within(0.0..=1.0))]
    follow: f64,
    /// The share of the time that a phone has no connection
    #[arg(long, value_name = "P", default_value_t = ideal().signal_loss)]
    #[arg(value_parser = within(0.0..=0.9))]
    signal_loss: f64,
    /// How far a fix usually is from the car
    #[arg(long, value_name = "M", default_value_t = ideal().gps_error_m)]
    #[arg(value_parser = within(0.0..=1000.0))]
    gps_error_m: f64,
    /// The share of fixes that are 400 to 2,000 m off
    #[arg(long, value_name = "P", default_value_t = ideal().wild_fixes)]
    #[arg(value_parser = within(0.0..=1.0))]
    wild_fixes: f64,
    /// How much drives differ from their ETAs: with 0.2, two in three are within about 20%
    #[arg(long, value_name = "P", default_value_t = ideal().drive_spread)]
    #[arg(value_parser = within(0.0..=1.0))]
    drive_spread: f64,
    /// The time at the pickup, and again at the drop-off
    #[arg(long, value_name = "S", default_value_t = ideal().stop.as_secs_f64())]
    #[arg(value_parser = within(0.0..=3600.0))]
    stop_s: f64,
    /// Riders cancel when no car has come in half to one and a half times this [default: never]
    #[arg(long, value_name = "S", value_parser = within(1.0..=86_400.0))]
    patience_s: Option<f64>,
}

fn ideal() -> Behaviour {
    Behaviour::default()
}

impl BehaviourArgs {
    pub(super) fn behaviour(&self) -> Behaviour {
        Behaviour {
            accept: self.accept,
            answer: Duration::from_secs_f64(self.answer_s),
            follow: self.follow,
            stop: Duration::from_secs_f64(self.stop_s),
            drive_spread: self.drive_spread,
            signal_loss: self.signal_loss,
            gps_error_m: self.gps_error_m,
            wild_fixes: self.wild_fixes,
            patience: self.patience_s.map(Duration::from_secs_f64),
        }
    }
}

fn within(range: RangeInclusive<f64>) -> impl Fn(&str) -> Result<f64, String> + Clone {
    move |text| {
        let number = text.trim().parse().ok().filter(|number| range.contains(number));
        number.ok_or_else(|| format!("use a number from {} to {}", range.start(), range.end()))
    }
}

#[derive(Clone)]
pub(super) struct FleetSizes(pub Vec<usize>);

fn fleet_sizes(text: &str) -> Result<FleetSizes, String> {
    let parts: Vec<_> = text.split(',').map(str::trim).collect();
    if let [thousands, rest] = parts[..]
        && thousands.len() < 3
        && rest.len() == 3
    {
        return Err(format!(
            "write {thousands}{rest} for one fleet, or {thousands} {rest} for two"
        ));
    }
    let size = |part: &str| part.parse().ok().filter(|size| (1..=MOST_CARS).contains(size));
    let sizes = parts.into_iter().map(size).collect::<Option<_>>();
    sizes.map(FleetSizes).ok_or_else(|| format!("use whole numbers from 1 to {MOST_CARS}"))
}
