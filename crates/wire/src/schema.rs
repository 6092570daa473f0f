//! OpenAPI descriptions of types from other crates.

use std::borrow::Cow;

use strum::VariantArray;
use utoipa::openapi::schema::{KnownFormat, SchemaFormat};
use utoipa::openapi::{ObjectBuilder, RefOr, Schema, Type};
use utoipa::{PartialSchema, ToSchema};

macro_rules! described {
    ($name:ident as $shown:literal, $object:expr) => {
        pub(crate) struct $name;

        impl PartialSchema for $name {
            fn schema() -> RefOr<Schema> {
                $object.into()
            }
        }

        impl ToSchema for $name {
            fn name() -> Cow<'static, str> {
                $shown.into()
            }
        }
    };
}

fn text() -> ObjectBuilder {
    ObjectBuilder::new().schema_type(Type::String)
}

fn one_of<T: VariantArray + ToString>() -> ObjectBuilder {
    text().enum_values(Some(T::VARIANTS.iter().map(T::to_string)))
}

fn degrees(limit: i32) -> ObjectBuilder {
    ObjectBuilder::new().schema_type(Type::Number).minimum(Some(-limit)).maximum(Some(limit))
}

described!(
    LatLon as "Position",
    ObjectBuilder::new()
        .property("lat", degrees(90))
        .required("lat")
        .property("lon", degrees(180))
        .required("lon")
);
described!(Time as "Time", text().format(Some(SchemaFormat::KnownFormat(KnownFormat::DateTime))));
described!(State as "DriverState", one_of::<pothik_units::DriverState>());
described!(Status as "RideStatus", one_of::<pothik_rides::RideStatus>());
described!(PriceKind as "Pricing", one_of::<pothik_rides::Pricing>());
described!(LineKind as "FareLineKind", one_of::<pothik_rides::FareLineKind>());
described!(Method as "PaymentMethod", one_of::<pothik_rides::PaymentMethod>());
described!(Settlement as "PaymentStatus", one_of::<pothik_rides::PaymentStatus>());
described!(Canceller as "CancelledBy", one_of::<pothik_rides::CancelledBy>());
described!(Change as "EventKind", one_of::<pothik_rides::EventKind>());
described!(Answer as "OfferState", one_of::<pothik_rides::OfferState>());
described!(Ending as "AssignmentEnd", one_of::<pothik_rides::AssignmentEnd>());
