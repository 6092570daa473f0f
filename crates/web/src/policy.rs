//! The content security policy.

use std::collections::BTreeSet;

use axum::http::HeaderValue;

const STRIPE_SCRIPTS: &str = " https://js.stripe.com https://*.js.stripe.com";

/// The only hosts beside the server that a page may reach.
#[derive(Clone, Debug, Default)]
pub struct OtherHosts<'a> {
    /// Such as `https://tiles.example.com`.
    pub style_origins: BTreeSet<&'a str>,
    /// For the card form on the rider's page.
    pub stripe: bool,
}

pub(crate) fn policy(style_origins: &BTreeSet<&str>, stripe: bool) -> HeaderValue {
    let styles: String = style_origins.iter().flat_map(|origin| [" ", origin]).collect();
    let (scripts, api) =
        if stripe { (STRIPE_SCRIPTS, " https://api.stripe.com") } else { ("", "") };
    let mut policy = format!(
        "default-src 'none'; script-src 'self'{scripts}; style-src 'self'; worker-src 'self'; \
         manifest-src 'self'; connect-src 'self'{styles}{api}; img-src 'self' data: blob:{styles}; \
         frame-ancestors 'none'; base-uri 'none'; form-action 'self'"
    );
    if stripe {
        // A bank's 3-D Secure challenge comes by way of the last.
        policy += &format!("; frame-src{STRIPE_SCRIPTS} https://hooks.stripe.com");
    }
    policy.try_into().expect("origins are ASCII")
}
