//! People who send any command at any moment.

use pothik_city::ports::CardReference;
use pothik_city::{Call, CityError, CityResult, Done, EditRequest, Hail};
use pothik_rides::{
    Account, Approval, Booking, ChargeProgress, Command, Contact, Details, Edit, Payment, Rating,
    Receiver, RefundState, Ride, Settlement, StartCode, Step, StepFacts, Tender,
};
use pothik_units::RideId;

use crate::issuer::{Fault, Issuer, card};
use crate::world::{TO_THE_END, World, at, id, profile, seconds};

pub(crate) const DRIVERS: [&str; 4] = ["a", "b", "c", "d"];
pub(crate) const RIDERS: [&str; 6] = ["ann", "bob", "cal", "dia", "eve", "fay"];

fn owner(world: &World, ride: &Ride) -> Call {
    ride.rider.as_ref().map_or_else(|| world.staff(), |rider| world.rider(rider.as_str()))
}

fn any_payment(random: &mut fastrand::Rng) -> Payment {
    let on_account = Payment::Account("acme".parse().unwrap());
    let ways = [
        Payment::Cash,
        Payment::External,
        on_account,
        card("good"),
        card("good"),
        card("good"),
        card("declined"),
        card("asks"),
    ];
    random.choice(ways).unwrap()
}

async fn book_any_way(
    world: &World,
    rider: &str,
    random: &mut fastrand::Rng,
) -> CityResult<RideId> {
    let details = Details {
        contact: Some(Contact {
            name: rider.into(),
            phone: format!("555010{}", random.u8(..3)).parse().ok(),
        }),
        start_code: (random.u8(..3) == 0)
            .then(|| StartCode { code: "1234".into(), wrong_tries: 0 }),
        ..Details::default()
    };
    let call = if random.u8(..5) == 0 { world.staff() } else { world.rider(rider) };
    let pickup_at = (random.u8(..4) == 0).then(|| world.now + seconds(random.u64(200..1500)));
    world.book_as(call, pickup_at, Booking { payment: any_payment(random), details }).await
}

/// What an operator's day adds to the steps of a ride. `rides` holds ended ones too.
pub(crate) async fn send_any_business(world: &World, rides: &[Ride], mut random: fastrand::Rng) {
    // Few rides get as far as a trip, and tips, ratings and refunds need one.
    let driven: Vec<_> = rides.iter().filter(|ride| ride.started_at.is_some()).collect();
    let favoured = random.choice(driven).filter(|_| random.bool());
    let Some(ride) = favoured.or(random.choice(rides)) else { return };
    let stranger = DRIVERS[random.usize(..DRIVERS.len())];
    let holder = ride.driver().map_or(stranger, |driver| driver.as_str());
    let call = if random.bool() { owner(world, ride) } else { world.driver(holder) };
    let (caller, amount, ride_id) = (call.caller.clone(), random.i64(1..9000), ride.id.clone());
    let (some_amount, receiver) = (
        random.bool().then_some(amount),
        if random.bool() { Receiver::Driver } else { Receiver::Firm },
    );
    let run = async |command| world.run(call.clone(), command).await;
    let edit = async |request| world.city.edit(&world.staff(), &ride.id, &request).await;
    let result: CityResult<Done> = match random.u8(..20) {
        0 | 1 => run(Command::Claim { ride: ride_id, driver: id(stranger) }).await,
        2 => run(Command::Unassign { ride: ride_id, seen_version: None }).await,
        3 => {
            edit(EditRequest { dropoff: Some(at(random.f64() * 10.0)), ..EditRequest::default() })
                .await
        }
        4 => {
            edit(EditRequest {
                pickup_at: Some(world.now + seconds(random.u64(..900))),
                ..EditRequest::default()
            })
            .await
        }
        5 => {
            edit(EditRequest {
                rest: Edit { payment: Some(any_payment(&mut random)), ..Edit::default() },
                ..EditRequest::default()
            })
            .await
        }
        6 => run(Command::NoShow { ride: ride_id, caller }).await,
        7 => run(Command::Say { ride: ride_id, caller, text: "here".into() }).await,
        8 => {
            run(Command::Rate { ride: ride_id, caller, rating: Rating { stars: 4, comment: None } })
                .await
        }
        9 => run(Command::Tip { ride: ride_id, caller, amount }).await,
        10 => {
            run(Command::RecordTender {
                ride: ride_id,
                caller,
                tender: Tender {
                    is_cash: random.bool(),
                    amount: some_amount,
                    receiver,
                    reference: None,
                },
            })
            .await
        }
        11 => {
            run(Command::PayByCard {
                ride: ride_id,
                caller,
                card: card("good").card().unwrap().clone(),
            })
            .await
        }
        12 | 13 => {
            run(Command::Refund {
                ride: ride_id,
                amount: some_amount,
                from_driver: random.i64(0..amount) / 2,
            })
            .await
        }
        14 => run(Command::Repay { ride: ride_id }).await,
        15 => {
            run(Command::Finish {
                ride: ride_id,
                seen_version: None,
                facts: StepFacts { is_left_unpaid: random.bool(), ..StepFacts::default() },
            })
            .await
        }
        16 | 17 => {
            world
                .city
                .settle(
                    &call,
                    Settlement {
                        with: Account::Driver(id(stranger)),
                        paid_in: 2 * amount - 9001,
                        reference: None,
                    },
                )
                .await
        }
        18 => {
            run(Command::SetApproval {
                driver: id(stranger),
                approval: if random.u8(..8) == 0 {
                    Approval::Suspended
                } else {
                    Approval::Approved
                },
            })
            .await
        }
        _ => {
            world
                .city
                .hail(
                    &world.driver(stranger),
                    &id(stranger),
                    &Hail { pickup: Some(at(2.5)), ..Hail::default() },
                )
                .await
        }
    };
    assert!(matches!(result, Ok(_) | Err(CityError::Refused(_))), "{result:?}");
}

/// Faults for the next calls, a customer who answers their bank, and a refund that fails after all.
pub(crate) async fn meddle_with_cards(world: &World, issuer: &Issuer, random: &mut fastrand::Rng) {
    let mut changed = None;
    {
        let issued = &mut *issuer.0.lock();
        let faults = [Fault::Unheard, Fault::AnswerLost, Fault::SpendsKey];
        issued.faults.extend(faults.get(random.usize(..24)));
        if let Some((reference, progress)) = issued.charges.iter_mut().find(|(_, progress)| {
            **progress == ChargeProgress::NeedsCustomer && random.u8(..4) == 0
        }) {
            *progress = ChargeProgress::Held { capturable: 9000 };
            changed = reference.parse::<CardReference>().ok();
        } else if let Some((reference, _, state)) =
            issued.refunds.iter_mut().step_by(2).find(|(.., state)| *state == RefundState::Done)
        {
            *state = RefundState::Failed;
            changed = reference.parse().ok();
        }
    }
    if let Some(reference) = changed {
        world.city.look_at_card_again(reference, world.now).await.unwrap();
    }
    issuer.serve(world).await;
}

/// Mostly by the people whom a ride concerns, as they last saw it, so that most commands get past the first check.
pub(crate) async fn send_any_command(world: &World, rides: &[Ride], mut random: fastrand::Rng) {
    let (city, stranger) = (&world.city, DRIVERS[random.usize(..DRIVERS.len())]);
    let ride = random.choice(rides);
    let offer = ride.and_then(|ride| {
        random.choice(ride.open_offers().collect::<Vec<_>>()).or(ride.offers.last())
    });
    let holder = ride.and_then(Ride::driver).map_or(stranger, |driver| driver.as_str());
    let result = match (random.u32(..100), ride, offer) {
        (0..25, _, Some(offer)) => {
            city.accept(&world.driver(offer.driver.as_str()), &offer.id).await
        }
        (25..30, _, Some(offer)) => {
            city.decline(&world.driver(offer.driver.as_str()), &offer.id).await
        }
        (30..65, Some(ride), _) => {
            let stop = (ride.stop_steps / 2) as u8;
            let due =
                if ride.stop_steps % 2 == 1 { Step::Start { stop } } else { Step::Arrive { stop } };
            let is_wayward = random.u32(..4) == 0 || ride.stops_ahead().is_empty();
            let step = if is_wayward { TO_THE_END[random.usize(..3)] } else { due };
            let start_code = random.choice(["1234", "0000"]).map(Into::into);
            let facts = StepFacts { start_code, ..StepFacts::default() };
            city.advance(&world.driver(holder), &ride.id, step, facts).await
        }
        (65..68, Some(ride), _) => {
            let callers = [world.driver(holder), owner(world, ride), world.staff()];
            city.cancel(&callers[random.usize(..3)], &ride.id, None).await
        }
        (68..72, Some(ride), _) => city.assign(&world.staff(), &ride.id, &id(stranger), None).await,
        (72..74, ..) => city.go_offline(&world.driver(stranger), &id(stranger)).await,
        (74..76, ..) => {
            city.set_last_ride(&world.driver(stranger), &id(stranger), random.bool()).await
        }
        (76, ..) => city.retire_driver(&world.staff(), &id(stranger)).await,
        (77..81, ..) => {
            city.register_driver(&world.staff(), &id(stranger), profile(stranger)).await
        }
        (81..89, ..) => city.go_online(&world.driver(stranger), &id(stranger)).await,
        _ => {
            let stops: Vec<_> = (0..random.usize(2..6)).map(|_| at(random.f64() * 5.0)).collect();
            let rider = RIDERS[random.usize(..RIDERS.len())];
            let booked = if random.bool() {
                world.try_to_book(rider, &stops).await
            } else {
                book_any_way(world, rider, &mut random).await
            };
            return assert!(matches!(booked, Ok(_) | Err(CityError::Refused(_))), "{booked:?}");
        }
    };
    assert!(matches!(result, Ok(_) | Err(CityError::Refused(_))), "{result:?}");
}
