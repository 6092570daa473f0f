-- Times are Unix milliseconds. Nothing here is a secret: tokens are never stored, and trackers only as hashes.

-- Which city's store holds each driver.
CREATE TABLE driver_cities (
  driver_id TEXT PRIMARY KEY,
  city_id TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- A revoked tracker keeps its row, without a hash.
CREATE TABLE trackers (
  driver_id TEXT PRIMARY KEY,
  secret_hash TEXT UNIQUE,
  changed_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE revoked_sign_ins (
  id TEXT PRIMARY KEY,
  revoked_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX revoked_sign_ins_by_time ON revoked_sign_ins (revoked_at);

-- For requests that belong to no ride.
CREATE TABLE idempotency_keys (
  caller TEXT NOT NULL,
  key TEXT NOT NULL,
  request_hash TEXT NOT NULL,
  outcome TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  PRIMARY KEY (caller, key)
) STRICT, WITHOUT ROWID;
CREATE INDEX idempotency_keys_by_time ON idempotency_keys (created_at);
