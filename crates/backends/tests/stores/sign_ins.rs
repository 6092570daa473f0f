//! Sign-ins in both databases: what two processes do at once, and what is forgotten.

use std::time::Duration;

use futures_util::future::join_all;
use pothik_accounts::{
    Accounts, Cities, Device, Invitation, Page, Person, Role, Secret, SignInError, SignInId,
    SignIns,
};
use pothik_backends::StoreLocation;
use pothik_units::Timestamp;

use crate::Backend;

const DAY: Duration = Duration::from_hours(24);

#[tokio::test]
async fn on_sqlite() {
    sign_ins_are_kept(Backend::sqlite()).await;
}

#[tokio::test]
async fn on_postgres() {
    let Some(backend) = Backend::postgres() else { return };
    sign_ins_are_kept(backend).await;
}

async fn sign_ins_are_kept(backend: Backend) {
    let open = || StoreLocation { city: None, ..backend.location() }.open_accounts().unwrap();
    let (secret, now) = (Secret::random(), Timestamp::from_unix_ms(1_000_000));
    let nodes = [(); 2].map(|()| SignIns::new(open(), secret.clone(), DAY * 90));
    let node = |number: usize| &nodes[number % 2];

    let id = "karim".parse().unwrap();
    let karim = Person { role: Role::Driver, id, name: None, cities: Cities::All };
    let [used, withdrawn] = [(); 2].map(|()| Invitation::new(karim.clone(), now, DAY));
    let code = node(0).invite(&used).await.unwrap();
    let late_code = node(0).invite(&withdrawn).await.unwrap();
    assert!(node(1).store().withdraw_invitation(&withdrawn.id).await.unwrap());
    let page = Page { roles: &[Role::Admin, Role::Driver], after: None, limit: 9 };
    let open_ones = node(1).store().open_invitations(page.clone(), now).await.unwrap();
    assert_eq!(open_ones, std::slice::from_ref(&used));
    let with_a_slow_clock = node(0).by_invitation(&late_code, None, now - DAY).await;
    assert!(matches!(with_a_slow_clock, Err(SignInError::InvitationGone)));
    let tries = join_all((0..8).map(|number| node(number).by_invitation(&code, None, now))).await;
    let [driver] = &tries.into_iter().flatten().collect::<Vec<_>>()[..] else {
        panic!("an invitation signs in one")
    };
    let listed = node(0).store().live_sign_ins(Some(&karim.id), page, now).await.unwrap();
    assert_eq!(listed, std::slice::from_ref(driver));

    let phone = "+8801711000111".parse().unwrap();
    let (_, digits) = node(0).new_code(&phone, now, DAY).await.unwrap();
    let guesses = join_all((0..12).map(|number| node(number).by_code(&phone, "", None, now))).await;
    let is_compared = |guess: &&_| matches!(guess, Err(SignInError::WrongCode { .. }));
    assert_eq!(guesses.iter().filter(is_compared).count(), 5);
    assert!(node(0).by_code(&phone, &digits, None, now).await.is_err());
    let (_, digits) = node(0).new_code(&phone, now, DAY).await.unwrap();
    let retry = |number| node(number).by_code(&phone, &digits, Some("key"), now);
    let (rider, again) = tokio::join!(retry(0), retry(1));
    let rider = rider.unwrap();
    assert_eq!(rider, again.unwrap());

    let accounts = Accounts::open(open(), now).await.unwrap();
    let device =
        Device { id: "d".into(), sign_in: Some(driver.id.clone()), address_json: "{}".into() };
    accounts.belongings().put_device(Role::Driver, "karim", &device, now).await.unwrap();
    let unlisted = SignInId("from the command line".into());
    for id in [&driver.id, &unlisted] {
        accounts.revoke(id.clone(), now).await.unwrap();
    }
    for (days, is_remembered) in [(7, true), (9, false)] {
        accounts.forget_ended_sign_ins(now + DAY * days, DAY).await.unwrap();
        assert_eq!(accounts.is_revoked(&driver.id), is_remembered);
        // Nothing says when its token expires.
        assert!(accounts.is_revoked(&unlisted));
        assert_eq!(accounts.belongings().devices(Role::Driver, "karim").await.unwrap(), []);
        for (sign_in, is_live) in [(driver, false), (&rider, true)] {
            let token = node(0).refresh_token(&sign_in.id);
            assert_eq!(node(1).by_refresh_token(&token, now + DAY * days).await.is_ok(), is_live);
        }
    }
    assert_eq!(node(0).store().invitation(&used.id).await.unwrap(), None);
}
