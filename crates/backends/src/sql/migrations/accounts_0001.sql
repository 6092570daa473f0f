-- Times are Unix milliseconds. Bearer tokens are never stored, and trackers only as hashes.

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

-- Where push messages go. One phone may be a rider's and a driver's at once.
CREATE TABLE devices (
  id TEXT NOT NULL,
  role TEXT NOT NULL,
  owner_id TEXT NOT NULL,
  sign_in_id TEXT,
  address TEXT NOT NULL,
  registered_at INTEGER NOT NULL,
  PRIMARY KEY (id, role)
) STRICT;
CREATE INDEX devices_by_owner ON devices (role, owner_id);

CREATE TABLE card_customers (
  rider_id TEXT PRIMARY KEY,
  customer TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- The provider's ids. No card's number is ever here.
CREATE TABLE cards (
  rider_id TEXT NOT NULL,
  id TEXT NOT NULL,
  customer TEXT NOT NULL,
  brand TEXT NOT NULL,
  last4 TEXT NOT NULL,
  expiry_month INTEGER NOT NULL,
  expiry_year INTEGER NOT NULL,
  saved_at INTEGER NOT NULL,
  PRIMARY KEY (rider_id, id)
) STRICT, WITHOUT ROWID;
