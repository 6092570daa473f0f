//! Pothik's side of `scripts/bench-solver`: solves one assignment problem and times it.
//!
//! Standard input is JSON: `{"unserved_cost": C, "repeats": N, "requests": [[[driver, cost], ...], ...]}`.

use std::error::Error;

use cpu_time::ThreadTime;
use pothik_dispatch::Assignment;
use serde::Deserialize;

#[derive(Deserialize)]
struct Problem {
    unserved_cost: u32,
    requests: Vec<Vec<(u32, u32)>>,
    repeats: usize,
}

fn main() -> Result<(), Box<dyn Error>> {
    let problem: Problem = serde_json::from_reader(std::io::stdin().lock())?;
    let (mut drivers, mut times_s) = (Vec::new(), Vec::new());
    for _ in 0..problem.repeats {
        let start = ThreadTime::now();
        let mut assignment = Assignment::default();
        for choices in &problem.requests {
            assignment.add_request(choices.iter().copied(), problem.unserved_cost);
        }
        drivers = assignment.solve();
        times_s.push(start.elapsed().as_secs_f64());
    }
    println!("{}", serde_json::json!({"drivers": drivers, "times_s": times_s}));
    Ok(())
}
