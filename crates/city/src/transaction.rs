//! Load, decide, commit; on a conflict, all three again.

use pothik_rides::{Caller, Command, Halt, Outcome, PaymentMethod, Quote, Refusal, Scope};
use pothik_units::{QuoteId, RideId, RiderId, Timestamp};

use crate::ports::{Answer, Change, CommitError, DispatchRecord, Receipt};
use crate::{City, CityError, CityResult};

/// Each conflict means that another command got through, so only a flood on one row reaches this.
const MAX_ATTEMPTS: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Idempotency {
    pub key: String,
    /// A hash of the request, which tells a retry from a reuse of the key.
    pub fingerprint: String,
}

/// Who asks, when, and under which `Idempotency-Key`.
#[derive(Clone, Debug)]
pub struct Call {
    pub caller: Caller,
    pub idempotency: Option<Idempotency>,
    pub now: Timestamp,
}

impl Call {
    pub fn new(caller: Caller, now: Timestamp) -> Self {
        Self { caller, idempotency: None, now }
    }

    pub(crate) fn by_the_city(now: Timestamp) -> Self {
        Self::new(Caller::Staff(String::new()), now)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Done {
    pub receipt: Receipt,
    /// False for a replay or a repeat.
    pub had_effect: bool,
}

pub(crate) enum Intent<'a> {
    SaveQuote(&'a Quote),
    Book { rider: &'a RiderId, quote: &'a QuoteId, payment: PaymentMethod },
    Command(&'a Command),
    Dispatch { command: &'a Command, lease: u64, explanation_json: &'a str },
}

impl City {
    /// What the call's key was answered before, if anything.
    pub async fn replay(&self, call: &Call) -> CityResult<Option<Done>> {
        let Some(Idempotency { key, fingerprint }) = &call.idempotency else { return Ok(None) };
        match self.store().answer(&call.caller.to_string(), key).await? {
            None => Ok(None),
            Some(answer) if answer.fingerprint != *fingerprint => Err(CityError::KeyReused),
            Some(answer) => Ok(Some(Done { receipt: answer.result?, had_effect: false })),
        }
    }

    pub(crate) async fn transact(&self, call: &Call, intent: Intent<'_>) -> CityResult<Done> {
        for _ in 0..MAX_ATTEMPTS {
            if let Some(done) = self.replay(call).await? {
                return Ok(done);
            }
            // A refusal is stored under the key too. That is also how a retry which raced its original,
            // and was refused because of it, finds the original's answer.
            let (mut change, result) = match self.prepare(&intent, call.now).await {
                Ok((change, receipt)) => (change, Ok(receipt)),
                Err(CityError::Refused(refusal)) => (Change::default(), Err(refusal)),
                Err(error) => return Err(error),
            };
            change.answer =
                call.idempotency.clone().map(|Idempotency { key, fingerprint }| Answer {
                    caller: call.caller.to_string(),
                    key,
                    fingerprint,
                    at: call.now,
                    result: result.clone(),
                });
            let had_effect = !change.outcome.events.is_empty() || change.quote.is_some();
            if had_effect || change.answer.is_some() {
                match self.store().commit(&change).await {
                    Ok(()) => self.observe(&change.outcome),
                    Err(CommitError::Conflict) => continue,
                    Err(CommitError::Fenced) => return Err(CityError::Fenced),
                    Err(CommitError::Store(error)) => return Err(error.into()),
                }
            }
            return Ok(Done { receipt: result?, had_effect });
        }
        Err(CityError::Contended)
    }

    /// Lets the caller read its own write. The relay does the same for commits that this process did not see end.
    fn observe(&self, outcome: &Outcome) {
        outcome.drivers.iter().for_each(|driver| self.note_driver(driver));
        if !outcome.events.is_empty() {
            self.relay.signal();
        }
    }

    async fn prepare(&self, intent: &Intent<'_>, now: Timestamp) -> CityResult<(Change, Receipt)> {
        match *intent {
            Intent::SaveQuote(quote) => Ok((
                Change { quote: Some(quote.clone()), ..Change::default() },
                Receipt { ride: None, quote: Some(quote.id.clone()) },
            )),
            Intent::Book { rider, quote, payment } => {
                self.prepare_booking(rider, quote, payment, now).await
            }
            Intent::Command(command) => self.prepare_command(command, now).await,
            Intent::Dispatch { command, lease, explanation_json } => {
                let (change, receipt) = self.prepare_command(command, now).await?;
                let dispatch_record = change.outcome.rides.first().map(|ride| DispatchRecord {
                    ride: ride.id.clone(),
                    round: ride.rounds(),
                    at: now,
                    explanation_json: explanation_json.to_owned(),
                });
                Ok((Change { lease: Some(lease), dispatch_record, ..change }, receipt))
            }
        }
    }

    async fn prepare_booking(
        &self,
        rider: &RiderId,
        quote: &QuoteId,
        payment: PaymentMethod,
        now: Timestamp,
    ) -> CityResult<(Change, Receipt)> {
        let own_quote = self.store().quote(quote).await?.filter(|quote| quote.rider == *rider);
        let quote = own_quote.ok_or(Refusal::QuoteNotFound)?;
        if let Some(ride) = self.store().active_ride_of(rider).await? {
            return Err(Refusal::ActiveRideExists { ride }.into());
        }
        if self.store().ride_of_quote(&quote.id).await?.is_some() {
            return Err(Refusal::QuoteUsed.into());
        }
        let backlog_wait =
            quote.stops.first().and_then(|pickup| self.backlog_wait(&quote.needs.vehicle, *pickup));
        let id = self.mint.lock().ride(now);
        let outcome = pothik_rides::book(id, quote, payment, &self.setup.rides, now)?;
        // Not a refusal, which would be replayed: the same key books once the crowd has thinned.
        if let Some(wait) = backlog_wait {
            return Err(CityError::Backlogged { wait });
        }
        let receipt = outcome.rides.first().map(Receipt::from).unwrap_or_default();
        Ok((Change { outcome, ..Change::default() }, receipt))
    }

    /// Loads rows as the rules ask for them.
    async fn prepare_command(
        &self,
        command: &Command,
        now: Timestamp,
    ) -> CityResult<(Change, Receipt)> {
        let mut scope = Scope::default();
        let outcome = loop {
            match pothik_rides::decide(&scope, command, &self.setup.rides, now) {
                Ok(outcome) => break outcome,
                Err(Halt::Refused(refusal)) => return Err(refusal.into()),
                Err(Halt::NeedsRide(id)) => {
                    let ride = self.store().ride(&id).await?;
                    scope.rides.insert(id, ride);
                }
                Err(Halt::NeedsDriver(id)) => {
                    let driver = self.store().driver(&id).await?;
                    scope.drivers.insert(id, driver);
                }
            }
        };
        let latest = |id: &RideId| {
            outcome.rides.iter().chain(scope.rides.values().flatten()).find(|ride| ride.id == *id)
        };
        let receipt = command.ride().and_then(latest).map(Receipt::from).unwrap_or_default();
        Ok((Change { outcome, ..Change::default() }, receipt))
    }
}
