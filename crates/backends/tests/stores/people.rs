//! Approval, vehicles, start codes, messages and ratings.

use pothik_city::ports::{Change, CommitError};
use pothik_city::{Call, CityResult, Done, EditRequest};
use pothik_rides::{
    Approval, Booking, Command, Details, Driver, Edit, Outcome, Payment, Rating, Refusal,
    RideStatus, StartCode, Step, StepFacts,
};
use pothik_units::DriverState;
use serde_json::json;

use crate::Backend;
use crate::world::{TO_THE_END, World, at, id, profile, refusal, seconds};

crate::on_every_store!(
    one_vehicle_is_online_with_one_driver_at_a_time,
    a_suspended_driver_finishes_the_trip_and_loses_the_rest,
    a_start_code_has_few_tries_which_a_restart_does_not_give_back,
    ratings_go_both_ways_once_and_count_towards_the_next_ride,
    drivers_are_found_however_the_plate_or_name_is_typed,
);

async fn register(world: &World, name: &str, plate: &str) -> CityResult<Done> {
    let mut profile = profile(name);
    profile.vehicle.plate = plate.into();
    world.city.register_driver(&world.staff(), &id(name), profile).await
}

async fn one_vehicle_is_online_with_one_driver_at_a_time(backend: Backend) {
    let world = World::priced(&backend, json!({}), |_| ()).await;
    register(&world, "day", "DHA 11-22").await.unwrap();
    register(&world, "night", "dha১১২২").await.unwrap();
    let online = async |name| world.city.go_online(&world.driver(name), &id(name)).await;
    let (day, night) = tokio::join!(online("day"), online("night"));
    let (first, second, refused) =
        if day.is_ok() { ("day", "night", night) } else { ("night", "day", day) };
    assert_eq!(refusal(refused), Refusal::VehicleInUse);
    assert_eq!(refusal(register(&world, "dev", "DHA-1122").await), Refusal::VehicleInUse);

    // The store refuses it too, whatever the rules say.
    let row = world.city.driver(&id(second)).await.unwrap();
    let drivers = vec![Driver { online: true, version: row.version + 1, ..row }];
    let change = Change { outcome: Outcome { drivers, ..Outcome::default() }, ..Change::default() };
    assert_eq!(world.city.store().commit(&change).await, Err(CommitError::Conflict));
    world.city.go_offline(&world.driver(first), &id(first)).await.unwrap();
    online(second).await.unwrap();
}

async fn a_suspended_driver_finishes_the_trip_and_loses_the_rest(backend: Backend) {
    let world = World::priced(&backend, json!({}), |_| ()).await;
    let ride = world.assigned_ride("dev", Payment::Cash).await;
    world.steps("dev", &ride, &TO_THE_END[..2]).await;
    let next = world.book("bob", at(5.5), at(1.5)).await;
    let later = world
        .book_as(world.rider("cal"), Some(world.now + seconds(9000)), Payment::Cash)
        .await
        .unwrap();
    for other in [&next, &later] {
        world.city.assign(&world.staff(), other, &id("dev"), None).await.unwrap();
    }
    world
        .run(
            world.staff(),
            Command::SetApproval { driver: id("dev"), approval: Approval::Suspended },
        )
        .await
        .unwrap();
    assert_eq!(
        (world.status(&next).await, world.ride(&later).await.is_open_to_claims()),
        (RideStatus::Matching, true)
    );
    world.step("dev", &ride, Step::Complete).await.unwrap();
    assert_eq!(world.state("dev").await, DriverState::Offline);
    // A change of plate lifts no suspension.
    register(&world, "dev", "NEW 1").await.unwrap();
    assert_eq!(
        refusal(world.city.go_online(&world.driver("dev"), &id("dev")).await),
        Refusal::DriverNotApproved { driver: id("dev") }
    );
    world.assert_sound().await;
}

async fn a_start_code_has_few_tries_which_a_restart_does_not_give_back(backend: Backend) {
    let mut world = World::priced(&backend, json!({}), |_| ()).await;
    let details = Details {
        start_code: Some(StartCode { code: "0420".into(), wrong_tries: 0 }),
        ..Details::default()
    };
    let ride = world.assigned_ride("dev", Booking { details, ..Booking::default() }).await;
    world.step("dev", &ride, TO_THE_END[0]).await.unwrap();
    let start = async |world: &World, code: &str| {
        let facts = StepFacts { start_code: Some(code.into()), ..StepFacts::default() };
        world.city.advance(&world.driver("dev"), &ride, TO_THE_END[1], facts).await
    };
    assert_eq!(
        refusal(world.step("dev", &ride, TO_THE_END[1]).await),
        Refusal::WrongStartCode { tries_left: 5 }
    );
    for tries_left in (0..5).rev() {
        assert_eq!(refusal(start(&world, "420").await), Refusal::WrongStartCode { tries_left });
        world = world.successor(backend.open()).await;
    }
    assert_eq!(refusal(start(&world, "0420").await), Refusal::StartCodeLocked);
    let waive = EditRequest {
        rest: Edit { waives_start_code: true, ..Default::default() },
        ..Default::default()
    };
    assert_eq!(
        refusal(world.city.edit(&world.driver("dev"), &ride, &waive).await),
        Refusal::EditNotAllowed
    );
    world.city.edit(&world.rider("ann"), &ride, &waive).await.unwrap();
    world.steps("dev", &ride, &TO_THE_END).await;
    world.assert_sound().await;
}

async fn ratings_go_both_ways_once_and_count_towards_the_next_ride(backend: Backend) {
    let world = World::priced(&backend, json!({}), |_| ()).await;
    for (by_rider, by_driver) in [(1, 5), (2, 4)] {
        let ride = world.assigned_ride("dev", Payment::Cash).await;
        let rate = async |call: Call, stars| {
            let command = Command::Rate {
                ride: ride.clone(),
                caller: call.caller.clone(),
                rating: Rating { stars, comment: None },
            };
            world.run(call, command).await
        };
        assert!(matches!(refusal(rate(world.rider("ann"), 5).await), Refusal::IllegalStep { .. }));
        world.steps("dev", &ride, &TO_THE_END).await;
        rate(world.rider("ann"), by_rider).await.unwrap();
        rate(world.driver("dev"), by_driver).await.unwrap();
        assert!(!rate(world.rider("ann"), by_rider).await.unwrap().had_effect);
        assert_eq!(refusal(rate(world.rider("ann"), 5).await), Refusal::AlreadyDone);
    }
    // Staff's 4.5 counts as five ratings.
    assert_eq!(world.city.driver(&id("dev")).await.unwrap().rating(), Some(3.64));
    let next = world.book("ann", at(0.5), at(2.5)).await;
    assert_eq!(world.ride(&next).await.details.rider_rating_tenths, Some(45));
    world.assert_sound().await;
}

async fn drivers_are_found_however_the_plate_or_name_is_typed(backend: Backend) {
    let world = World::priced(&backend, json!({}), |_| ()).await;
    for (name, plate) in [("élodie", "AB 12-34"), ("x_1", "ঢাকা ১১"), ("xy1", "100%")]
    {
        register(&world, name, plate).await.unwrap();
    }
    for (query, found) in [
        ("ÉLO", "élodie"),
        ("ab-1234", "élodie"),
        ("ঢাকা-11", "x_1"),
        ("x_", "x_1 xy1"),
        ("_", "x_1"),
        ("%", ""),
        ("", "dev x_1 xy1 élodie"),
    ] {
        let drivers = world
            .city
            .store()
            .records()
            .search_drivers(query, Some(Approval::Approved), None, 9)
            .await
            .unwrap();
        assert_eq!(
            drivers.iter().map(|driver| driver.id.as_str()).collect::<Vec<_>>().join(" "),
            found,
            "{query}"
        );
    }
}
