//! What phones and other systems are told, against stand-ins for each service.

mod phones;
mod webhooks;
