use fastrand::Rng;
use pathfinding::kuhn_munkres::kuhn_munkres_min;
use pathfinding::matrix::Matrix;
use pothik_dispatch::Assignment;

/// Each request's drivers with their costs, and the cost of going unserved.
type Problem = Vec<Request>;
type Request = (Vec<(u32, u32)>, u32);

/// Checks that the answer is a matching, and returns its cost.
fn solved_cost(problem: &Problem) -> i64 {
    let mut assignment = Assignment::default();
    for (choices, unserved) in problem {
        assignment.add_request(choices.iter().copied(), *unserved);
    }
    let answer = assignment.solve();
    let mut drivers: Vec<_> = answer.iter().flatten().collect();
    drivers.sort_unstable();
    assert!(drivers.windows(2).all(|pair| pair[0] != pair[1]), "a driver has two rides");
    assert_eq!(answer.len(), problem.len());
    let cost = |((choices, unserved), driver): (&Request, Option<u32>)| {
        driver
            .map_or(*unserved, |driver| choices.iter().find(|choice| choice.0 == driver).unwrap().1)
    };
    problem.iter().zip(answer).map(cost).map(i64::from).sum()
}

/// The Hungarian method on the dense matrix, with a column for each request's going unserved.
fn least_cost(problem: &Problem, drivers: usize) -> i64 {
    let mut matrix = Matrix::new(problem.len(), drivers + problem.len(), 1_i64 << 45);
    for (request, (choices, unserved)) in problem.iter().enumerate() {
        matrix[(request, drivers + request)] = i64::from(*unserved);
        for &(driver, cost) in choices {
            matrix[(request, driver as usize)] = i64::from(cost);
        }
    }
    kuhn_munkres_min(&matrix).0
}

#[test]
fn the_optimum_is_the_hungarian_methods() {
    for seed in 0..1500 {
        let mut random = Rng::with_seed(seed);
        let size = if seed % 100 == 0 { 120 } else { 14 };
        let (requests, drivers) = (random.usize(1..size), random.usize(1..size));
        // From nothing but ties to the widest costs.
        let dearest = random.choice([0, 1, 3, 100, 600_000, u32::MAX]).unwrap();
        let density = random.f64();
        let request = |_| {
            let choices =
                (0..drivers as u32).map(|driver| (driver, random.u32(..=dearest), random.f64()));
            let choices =
                choices.filter(|choice| choice.2 < density).map(|choice| (choice.0, choice.1));
            (choices.collect(), if random.bool() { dearest } else { random.u32(..=dearest) })
        };
        let problem: Problem = (0..requests).map(request).collect();
        assert_eq!(solved_cost(&problem), least_cost(&problem, drivers), "seed {seed}");
    }
}

#[test]
fn no_requests_and_no_drivers_are_no_trouble() {
    assert_eq!(solved_cost(&Vec::new()), 0);
    assert_eq!(solved_cost(&vec![(Vec::new(), 7), (Vec::new(), 0)]), 7);
}

#[test]
fn a_crowd_that_wants_the_same_few_drivers_starts_no_endless_bidding() {
    let problem = vec![((0..20).map(|driver| (driver, 1000)).collect(), 4_000_000_000); 2000];
    assert_eq!(solved_cost(&problem), 20 * 1000 + 1980 * 4_000_000_000);
}

#[test]
fn eight_riders_and_eleven_drivers_fall_from_1720_m_to_1550_m() {
    const TRIALS: i64 = 4000;
    let mut random = Rng::with_seed(1);
    let (mut first_come_m, mut joint_m) = (0, 0);
    for _ in 0..TRIALS {
        let mut place = || (random.u32(..6000), random.u32(..6000));
        let drivers = [(); 11].map(|()| place());
        let request = |rider: (u32, u32)| {
            let distances_m =
                drivers.iter().map(|at| at.0.abs_diff(rider.0) + at.1.abs_diff(rider.1));
            ((0..).zip(distances_m).collect(), 1_000_000)
        };
        let problem: Problem = [(); 8].map(|()| request(place())).into();
        joint_m += solved_cost(&problem);
        let mut taken = Vec::new();
        for (choices, _) in &problem {
            let free = choices.iter().filter(|choice| !taken.contains(&choice.0));
            let &(driver, distance_m) = free.min_by_key(|choice| choice.1).unwrap();
            taken.push(driver);
            first_come_m += i64::from(distance_m);
        }
    }
    let means_m = [first_come_m, joint_m].map(|total_m| total_m / TRIALS / 8);
    assert!((means_m[0] - 1720).abs() < 30 && (means_m[1] - 1550).abs() < 30, "{means_m:?}");
}
