//! Live delays pass through the store from the dispatcher's node to the others, and to its successor.

use pothik_traffic::Window;
use pothik_units::Timestamp;

use super::Known;
use crate::{City, CityResult};

const DELAYS: &str = "live_delays";
/// Small, and different after each save.
const STAMP: &str = "live_delays_stamp";

impl City {
    /// A node without the lease goes by its own windows only while nobody else's are saved.
    pub(super) async fn add_window(
        &self,
        window: &Window,
        lease: Option<u64>,
        now: Timestamp,
    ) -> CityResult<()> {
        let mut known = self.road_state.0.lock().await;
        let is_told = now.since(known.delays_read_at) < self.setup.traffic.window * 2;
        if lease.is_none() && is_told {
            return Ok(());
        }
        let has_changed = known.conditions.add_window(&self.setup.roads, window, now);
        if let Some(lease) = lease.filter(|_| has_changed) {
            let stamp = format!("{lease} {now}").into_bytes();
            self.put_document_under(lease, DELAYS, known.conditions.saved_delays()).await?;
            self.put_document_under(lease, STAMP, stamp.clone()).await?;
            known.delays_stamp = Some(stamp);
        }
        Ok(())
    }

    pub(super) async fn read_delays(&self, known: &mut Known, now: Timestamp) -> CityResult<()> {
        let stamp = self.store().document(STAMP).await?;
        if self.setup.traffic.live && stamp != known.delays_stamp {
            known
                .conditions
                .restore_delays(&self.store().document(DELAYS).await?.unwrap_or_default(), now);
            (known.delays_stamp, known.delays_read_at) = (stamp, now);
        }
        Ok(())
    }
}
