//! Registering many drivers from a spreadsheet.

use std::collections::HashMap;

use axum::Json;
use futures_util::{StreamExt, stream};
use pothik_accounts::Grant;
use pothik_city::{City, Idempotency};
use pothik_units::{CityId, DriverId, VehicleClass};
use pothik_wire::{ErrorCode, ImportQuery, ImportReport, ImportedRow, Registration};

use super::drivers::{profile, register};
use crate::app::{App, Shared};
use crate::auth::{ADMIN, Allow};
use crate::cell::Lane;
use crate::driver_sheet::{Column, DriverSheet, SheetRow};
use crate::http::{ApiError, ApiResult, BulkMutation, PathId, Query};

/// Rows stored at once, which share the store's syncs.
const CONCURRENT_ROWS: usize = 32;

/// Import drivers from CSV
///
/// Role: `admin`. Each row has its own result, and a bad one stops no other. A driver who is already registered keeps
/// whatever the sheet has no column for.
#[utoipa::path(post, path = "/v1/cities/{id}/driver-imports", params(("id" = String, Path), ImportQuery),
    request_body(content = String, content_type = "text/csv"), responses((status = 200, body = ImportReport)))]
pub(super) async fn import_drivers(
    app: Shared,
    Allow(grant): Allow<ADMIN>,
    PathId(id): PathId<CityId>,
    Query(query): Query<ImportQuery>,
    BulkMutation(csv, key): BulkMutation,
) -> ApiResult<Json<ImportReport>> {
    let city = app.named_city(&grant, &id, Lane::Quotes).await?;
    let DriverSheet { rows, ignored_columns } = DriverSheet::read(&csv)
        .map_err(|problem| ApiError::new(ErrorCode::InvalidField, problem))?;
    if query.preview != Some(true) {
        app.first_outcome(&grant, key.clone(), ()).await?;
    }
    let classes = &city.setup().tariffs;
    let usual_class =
        query.vehicle.or_else(|| classes.keys().next().filter(|_| classes.len() == 1).cloned());
    let import = Import {
        app: &app,
        grant: &grant,
        city: &city,
        usual_class,
        key,
        is_preview: query.preview == Some(true),
    };
    let (mut first_lines, mut imports) = (HashMap::<_, _>::default(), Vec::new());
    for row in &rows {
        imports.push(import.row(row, *first_lines.entry(row.text(Column::Id)).or_insert(row.line)));
    }
    let rows: Vec<_> = stream::iter(imports).buffered(CONCURRENT_ROWS).collect().await;
    let refused = rows.iter().filter(|row| row.problem.is_some()).count();
    Ok(Json(ImportReport { imported: rows.len() - refused, refused, ignored_columns, rows }))
}

struct Import<'a> {
    app: &'a App,
    grant: &'a Grant,
    city: &'a City,
    usual_class: Option<VehicleClass>,
    key: Option<Idempotency>,
    is_preview: bool,
}

impl Import<'_> {
    /// `first_line` is of the first row with the same id.
    async fn row(&self, row: &SheetRow, first_line: u64) -> ImportedRow {
        let (registration, problem) = match self.register(row, first_line).await {
            Ok(registration) => (Some(registration), None),
            Err(error) => (None, Some(error.into_problem())),
        };
        ImportedRow {
            line: row.line,
            id: row.text(Column::Id).unwrap_or_default().to_owned(),
            registration,
            problem,
        }
    }

    async fn register(&self, row: &SheetRow, first_line: u64) -> ApiResult<Registration> {
        let id: DriverId = row.id()?;
        if first_line != row.line {
            return Err(ApiError::invalid("id", format!("line {first_line} has the same one")));
        }
        let (city_id, known) = (&self.city.setup().id, self.city.store().driver(&id).await?);
        // Two cities' sheets may well both count their drivers from 1.
        if self.app.cities_of(&[&id]).await?.iter().flatten().any(|city| city != city_id) {
            return Err(ApiError::invalid(
                "id",
                "a driver of another city has it: use another, or move them with a PUT",
            ));
        }
        let registration = row.registration(city_id, known.as_ref(), self.usual_class.as_ref())?;
        if self.is_preview {
            self.city.router(
                &profile(
                    &id,
                    registration.clone(),
                    &self.app.named_cell(self.grant, city_id)?.settings,
                )?
                .vehicle
                .class,
            )?;
        } else {
            register(
                self.app,
                self.grant,
                &id,
                registration.clone(),
                self.key.as_ref().map(|key| key.part(row.line)),
            )
            .await?;
        }
        Ok(registration)
    }
}
