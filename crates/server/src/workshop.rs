//! Work that only computes, held to a few threads and a short queue so that it cannot crowd out rides.

use std::sync::Arc;

use pothik_wire::ErrorCode;
use tokio::sync::Semaphore;

use crate::http::{ApiError, ApiResult};

const MOST_WAITING: usize = 512;

pub(crate) struct Workshop {
    places: Semaphore,
    threads: Arc<Semaphore>,
}

impl Default for Workshop {
    /// With half of the cores.
    fn default() -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Self::new(cores.div_ceil(2), MOST_WAITING)
    }
}

impl Workshop {
    fn new(threads: usize, most_waiting: usize) -> Self {
        Self {
            places: Semaphore::new(threads + most_waiting),
            threads: Arc::new(Semaphore::new(threads)),
        }
    }

    pub(crate) async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> ApiResult<T> {
        let busy = |_| ApiError::new(ErrorCode::Overloaded, "the map is busy: try again");
        let _place = self.places.try_acquire().map_err(busy)?;
        let thread =
            self.threads.clone().acquire_owned().await.map_err(|_| ApiError::internal())?;
        let task = tokio::task::spawn_blocking(move || {
            // It is held while the work lasts, even when its client has gone.
            let _thread = thread;
            work()
        });
        task.await.map_err(|_| ApiError::internal())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn work_past_the_queue_is_refused() {
        let (workshop, (release, released)) = (Workshop::new(1, 1), std::sync::mpsc::channel());
        let (first, second, third) = tokio::join!(
            workshop.run(move || released.recv().is_ok()),
            workshop.run(|| true),
            async { (workshop.run(|| true).await, release.send(())).0 },
        );
        assert!(first.unwrap() && second.unwrap());
        assert_eq!(third.unwrap_err().code(), ErrorCode::Overloaded);
        assert!(workshop.run(|| true).await.unwrap());
    }
}
