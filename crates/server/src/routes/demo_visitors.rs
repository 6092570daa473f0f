//! Under `pothik demo`, anyone may be a rider, a driver or an admin.

use pothik_accounts::{Cities, Grant, Person, Role, SignIn, SignInId};
use pothik_units::{CityId, VehicleClass};
use pothik_wire::{DEMO_VISITOR_PREFIX, DemoRole, ErrorCode, Registration};
use tokio::sync::Mutex;

use super::drivers::register;
use crate::app::App;
use crate::http::{ApiError, ApiResult};
use crate::now;

const MAX_DRIVERS: usize = 200;
const MAX_VISITORS: usize = 10_000;

/// In the order of their coming, which gives each a number.
#[derive(Default)]
pub(crate) struct Visitors(Mutex<Vec<(SignInId, Role)>>);

impl Visitors {
    /// From 1, within the role. A retry gets its first number.
    async fn number(&self, sign_in: &SignInId, role: Role) -> ApiResult<usize> {
        let mut visitors = self.0.lock().await;
        let peers = || visitors.iter().filter(|(_, theirs)| *theirs == role);
        if let Some(place) = peers().position(|(id, _)| id == sign_in) {
            return Ok(place + 1);
        }
        let (count, most) =
            (peers().count(), if role == Role::Driver { MAX_DRIVERS } else { MAX_VISITORS });
        if count >= most {
            let detail = format!("the demo has had {most} visitors as {role}: start it again");
            return Err(ApiError::new(ErrorCode::LimitReached, detail));
        }
        visitors.push((sign_in.clone(), role));
        Ok(count + 1)
    }
}

pub(super) async fn admit(app: &App, role: DemoRole, retry_key: Option<&str>) -> ApiResult<SignIn> {
    let Some(city) = &app.config.demo_city else {
        let detail = "only `pothik demo` signs anyone in without an invitation or a code";
        return Err(ApiError::new(ErrorCode::NotSupported, detail).at("demo"));
    };
    let role = match role {
        DemoRole::Rider => Role::Rider,
        DemoRole::Driver => Role::Driver,
        DemoRole::Admin => Role::Admin,
    };
    let sign_in = app.sign_ins.id_for(&role.to_string(), retry_key);
    let number = app.visitors.number(&sign_in, role).await?;
    let id = format!("{DEMO_VISITOR_PREFIX}{number}").parse().map_err(|_| ApiError::internal())?;
    let person = Person { role, id, name: Some(format!("Visitor {number}")), cities: Cities::All };
    if role == Role::Driver {
        give_a_car(app, city, &person, number).await?;
    }
    Ok(app.sign_ins.without_proof(sign_in, person, now()).await?)
}

async fn give_a_car(app: &App, city: &CityId, driver: &Person, number: usize) -> ApiResult<()> {
    let (name, plate) = (driver.name.clone().unwrap_or_default(), format!("GUEST {number:03}"));
    let registration = Registration::new(city.clone(), VehicleClass::CAR, name, plate);
    let registrar = Grant::new(Role::Admin, driver.id.clone(), now());
    register(app, &registrar, &driver.id.as_driver(), registration, None).await.map(drop)
}
