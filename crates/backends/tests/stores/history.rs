//! The store's indexed searches, against a look at every ride.

use std::collections::BTreeMap;

use pothik_city::ports::{Change, RideFilter, Store};
use pothik_rides::{Outcome, Payment, Ride, RideStatus};
use pothik_units::{IdMint, Timestamp};
use serde_json::json;

use crate::Backend;
use crate::world::{World, seconds};

crate::on_every_store!(a_rare_ride_is_found_beyond_what_one_page_looks_at);

async fn whole_history(store: &dyn Store, filter: &RideFilter, limit: u32) -> Vec<Ride> {
    let (mut rides, mut before) = (Vec::new(), None);
    loop {
        let page = store.records().history(filter, before.as_ref(), limit).await.unwrap();
        assert!(page.rides.len() <= limit as usize);
        rides.extend(page.rides);
        before = page.next;
        if before.is_none() {
            return rides;
        }
    }
}

/// Filters are parts of the descriptions of stored rides, so most find something.
pub(crate) async fn assert_searches_agree_with_the_rides(
    store: &dyn Store,
    random: &mut fastrand::Rng,
) {
    let mut all = store.rides(None, u32::MAX).await.unwrap();
    all.sort_by_key(Ride::wanted_at);
    all.reverse();
    for _ in 0..40 {
        let [one, other] = [(); 2].map(|()| &all[random.usize(..all.len())]);
        let (whole, mut keep) = (RideFilter::describing(one), || random.u8(..4) == 0);
        let filter = RideFilter {
            rider: whole.rider.filter(|_| keep()),
            driver: whole.driver.filter(|_| keep()),
            phone: whole.phone.filter(|_| keep()),
            company: whole.company.filter(|_| keep()),
            status: whole.status.filter(|_| keep()),
            payment: whole.payment.filter(|_| keep()),
            payment_status: whole.payment_status.filter(|_| keep()),
            channel: whole.channel.filter(|_| keep()),
            vehicle: whole.vehicle.filter(|_| keep()),
            from: keep().then(|| one.wanted_at().min(other.wanted_at())),
            until: keep().then(|| one.wanted_at().max(other.wanted_at())),
        };
        let expected = all.iter().filter(|ride| {
            filter.period().contains(&ride.wanted_at())
                && filter.admits(&RideFilter::describing(ride))
        });
        assert!(
            whole_history(store, &filter, random.u32(7..60)).await.iter().eq(expected),
            "{filter:?}"
        );
    }
    let mut counts = BTreeMap::new();
    all.iter().for_each(|ride| *counts.entry((ride.channel, ride.status)).or_default() += 1);
    let counted = store.records().ride_counts(Timestamp::MIN..Timestamp::MAX).await.unwrap();
    assert_eq!(
        counted
            .into_iter()
            .map(|(channel, status, count)| ((channel, status), count))
            .collect::<BTreeMap<_, _>>(),
        counts
    );
    let rider = all.iter().find_map(|ride| ride.rider.as_ref()).unwrap();
    let owed: i64 =
        all.iter().filter(|ride| ride.rider.as_ref() == Some(rider)).map(Ride::owed).sum();
    assert_eq!(store.records().rider_record(rider).await.unwrap().owed, owed);
}

async fn a_rare_ride_is_found_beyond_what_one_page_looks_at(backend: Backend) {
    let world = World::priced(&backend, json!({}), |_| ()).await;
    let rare = world
        .ride(&world.book_as(world.rider("ann"), None, Payment::External).await.unwrap())
        .await;
    let mut mint = IdMint::new(world.city.setup().id.clone(), 9);
    let common = (1..=1600).map(|age_s| {
        let booked_at = world.now + seconds(age_s);
        Ride {
            id: mint.ride(booked_at),
            booked_at,
            quote: None,
            status: RideStatus::NoDriver,
            bill: Box::default(),
            ..rare.clone()
        }
    });
    let change = Change {
        outcome: Outcome { rides: common.collect(), ..Outcome::default() },
        ..Change::default()
    };
    world.city.store().commit(&change).await.unwrap();
    let filter = RideFilter { payment: Some(rare.bill.payment.method()), ..RideFilter::default() };
    assert_eq!(whole_history(world.city.store(), &filter, 5).await, [rare]);
}
