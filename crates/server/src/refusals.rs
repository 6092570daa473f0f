//! The error code of everything that a city or a store can refuse.

use pothik_accounts::{AccountsStoreError, SignInError};
use pothik_city::CityError;
use pothik_city::ports::{CardError, StoreError};
use pothik_rides::Refusal;
use pothik_wire::ErrorCode;

use crate::http::ApiError;

impl From<Refusal> for ApiError {
    fn from(refusal: Refusal) -> Self {
        let code = match refusal {
            Refusal::RideNotFound | Refusal::OfferNotFound | Refusal::QuoteNotFound => {
                ErrorCode::NotFound
            }
            Refusal::DriverNotFound { .. } => ErrorCode::DriverNotRegistered,
            Refusal::QuoteExpired => ErrorCode::QuoteExpired,
            Refusal::QuoteUsed => ErrorCode::QuoteUsed,
            Refusal::ActiveRideExists { .. } => ErrorCode::ActiveRideExists,
            Refusal::OfferGone => ErrorCode::OfferGone,
            Refusal::IllegalStep { .. } | Refusal::RideQueued => ErrorCode::IllegalStep,
            Refusal::NoSuchStop { .. } => return Self::invalid("stop", refusal),
            Refusal::StaleVersion { .. } => ErrorCode::VersionConflict,
            Refusal::DriverUnavailable { .. } | Refusal::VehicleUnsuitable { .. } => {
                ErrorCode::DriverUnavailable
            }
            Refusal::DriverHasRide => ErrorCode::DriverBusy,
            Refusal::DriverNotApproved { .. } => ErrorCode::DriverNotApproved,
            Refusal::DriverInDebt | Refusal::RiderInDebt { .. } => ErrorCode::InDebt,
            Refusal::VehicleInUse => ErrorCode::VehicleInUse,
            Refusal::BookingGone => ErrorCode::BookingGone,
            Refusal::BookingClash { .. } => ErrorCode::BookingClash,
            Refusal::TooManyBookings
            | Refusal::TooManyAssignments
            | Refusal::TooManyMessages
            | Refusal::TooManyCharges => ErrorCode::LimitReached,
            Refusal::EditNotAllowed => ErrorCode::Forbidden,
            Refusal::StopPassed | Refusal::TooLate | Refusal::TipOnAccount => {
                ErrorCode::IllegalStep
            }
            Refusal::WrongStartCode { .. } => {
                return Self::new(ErrorCode::WrongStartCode, refusal).at("start_code");
            }
            Refusal::StartCodeLocked => ErrorCode::StartCodeLocked,
            Refusal::NoShowTooSoon { .. } | Refusal::PaymentUnderWay => ErrorCode::TooSoon,
            Refusal::TaximeterReading { .. } | Refusal::NoTaximeter => {
                return Self::invalid("taximeter_fare", refusal);
            }
            Refusal::AlreadyDone => ErrorCode::AlreadyDone,
            Refusal::NothingOwed => ErrorCode::NothingOwed,
            Refusal::WrongAmount { .. } => return Self::invalid("amount", refusal),
            Refusal::WrongDriverShare { .. } => return Self::invalid("from_driver", refusal),
            Refusal::AccountNotUsable => return Self::invalid("account_id", refusal),
        };
        Self::new(code, refusal)
    }
}

impl From<CityError> for ApiError {
    fn from(error: CityError) -> Self {
        match error {
            CityError::Refused(refusal) => refusal.into(),
            CityError::Store(error) => error.into(),
            CityError::KeyReused => Self::new(ErrorCode::IdempotencyKeyReused, error),
            CityError::OutsideArea => Self::new(ErrorCode::OutsideServiceArea, error).at("pickup"),
            CityError::NoPickupZone { .. } => {
                Self::new(ErrorCode::NoPickupZone, error).at("pickup")
            }
            CityError::FarFromRoad { .. } => Self::new(ErrorCode::NoRoadNearby, error),
            CityError::Backlogged { wait } => {
                Self::new(ErrorCode::Backlogged, error).retry_after(wait)
            }
            CityError::NoRoute => Self::new(ErrorCode::NoRoute, error),
            CityError::UnknownVehicle { .. } => {
                Self::new(ErrorCode::UnknownVehicle, error).at("vehicle")
            }
            CityError::StopCount => Self::invalid("via", error),
            CityError::NoFinishedTrip => Self::new(ErrorCode::NoFinishedTrip, error),
            CityError::ClosureLine(_) => Self::invalid("along", error),
            CityError::ClosurePeriod => Self::invalid("ends_at", error),
            CityError::TooManyClosures => Self::new(ErrorCode::TooManyClosures, error),
            CityError::ClosureNotFound => Self::new(ErrorCode::NotFound, error),
            CityError::Contended => Self::new(ErrorCode::Overloaded, error),
            CityError::PickupTime { .. } => Self::invalid("pickup_at", error),
            CityError::NoPosition => Self::invalid("pickup", error),
            CityError::BadTariff { ref problem, .. } => Self::new(ErrorCode::InvalidField, &error)
                .at(problem.split(' ').next().unwrap_or_default()),
            CityError::StaleVersion { .. } => Self::new(ErrorCode::VersionConflict, error),
            CityError::CurrencyChanged { .. } | CityError::LearnedSpeeds(_) | CityError::Fenced => {
                tracing::error!("{error}");
                Self::internal()
            }
        }
    }
}

impl From<CardError> for ApiError {
    fn from(error: CardError) -> Self {
        if let CardError::Rejected { .. } = error {
            return Self::new(ErrorCode::CardRefused, error);
        }
        tracing::error!("{error}");
        Self::new(ErrorCode::ProviderUnavailable, "the card provider did not answer: try again")
    }
}

impl From<StoreError> for ApiError {
    fn from(error: StoreError) -> Self {
        tracing::error!("{error}");
        match error {
            StoreError::Unavailable(_) => store_unavailable(),
            StoreError::Corrupt(_) => Self::internal(),
        }
    }
}

impl From<AccountsStoreError> for ApiError {
    fn from(error: AccountsStoreError) -> Self {
        tracing::error!("{error}");
        store_unavailable()
    }
}

impl From<SignInError> for ApiError {
    fn from(error: SignInError) -> Self {
        let code = match error {
            SignInError::InvitationGone => ErrorCode::InvitationGone,
            SignInError::WrongCode { .. } => {
                return Self::new(ErrorCode::WrongCode, error).at("code");
            }
            SignInError::CodeExpired => ErrorCode::CodeExpired,
            SignInError::Unknown => ErrorCode::TokenInvalid,
            SignInError::Expired => ErrorCode::TokenExpired,
            SignInError::Revoked => ErrorCode::TokenRevoked,
            SignInError::Store(error) => return error.into(),
        };
        Self::new(code, error)
    }
}

/// The cause may name files, so it goes to the log alone.
fn store_unavailable() -> ApiError {
    let mend = "it may or may not have taken effect: retry with the same Idempotency-Key";
    ApiError::new(ErrorCode::StoreUnavailable, mend)
}
