-- Times are Unix milliseconds. Personal data lives only in drivers.name, vehicles.plate, quotes, ride_stops
-- and the trip_ tables, so that it can be erased while the rest stays whole.

CREATE TABLE vehicles (
  id TEXT PRIMARY KEY,
  class TEXT NOT NULL,
  plate TEXT NOT NULL,
  seats INTEGER NOT NULL,
  attributes TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- A driver's state is derived from their open offer and live assignments.
CREATE TABLE drivers (
  id TEXT PRIMARY KEY,
  version INTEGER NOT NULL,
  name TEXT NOT NULL,
  rating REAL,
  vehicle_id TEXT NOT NULL REFERENCES vehicles,
  retired INTEGER NOT NULL,
  online INTEGER NOT NULL,
  last_ride INTEGER NOT NULL,
  since INTEGER NOT NULL,
  offers_answered INTEGER NOT NULL,
  offers_accepted INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE tariffs (
  vehicle_class TEXT NOT NULL,
  version INTEGER NOT NULL,
  tariff TEXT NOT NULL,
  since INTEGER NOT NULL,
  PRIMARY KEY (vehicle_class, version)
) STRICT;

CREATE TABLE quotes (
  id TEXT PRIMARY KEY,
  rider_id TEXT NOT NULL,
  vehicle_class TEXT NOT NULL,
  seats INTEGER NOT NULL,
  attributes TEXT NOT NULL,
  stops TEXT NOT NULL,
  price TEXT NOT NULL,
  expires_at INTEGER NOT NULL
) STRICT;
CREATE INDEX quotes_by_expiry ON quotes (expires_at);

CREATE TABLE rides (
  id TEXT PRIMARY KEY,
  version INTEGER NOT NULL,
  status TEXT NOT NULL,
  rider_id TEXT,
  quote_id TEXT UNIQUE,
  vehicle_class TEXT NOT NULL,
  seats INTEGER NOT NULL,
  attributes TEXT NOT NULL,
  stop_steps INTEGER NOT NULL,
  price TEXT NOT NULL,
  fare TEXT,
  payment TEXT NOT NULL,
  payment_status TEXT NOT NULL,
  booked_at INTEGER NOT NULL,
  search_ends_at INTEGER NOT NULL,
  promised_pickup_at INTEGER,
  arrived_at INTEGER,
  started_at INTEGER,
  ended_at INTEGER,
  cancelled_by TEXT,
  last_event INTEGER NOT NULL,
  -- These three follow from the rest, and are kept for their indexes.
  deadline_at INTEGER,
  awaits_offer INTEGER NOT NULL,
  is_active INTEGER NOT NULL
) STRICT;
CREATE UNIQUE INDEX one_active_ride_per_rider ON rides (rider_id) WHERE is_active = 1;
CREATE INDEX rides_by_rider ON rides (rider_id, booked_at, id) WHERE rider_id IS NOT NULL;
CREATE INDEX active_rides ON rides (id) WHERE is_active = 1;
CREATE INDEX rides_by_deadline ON rides (deadline_at, id) WHERE deadline_at IS NOT NULL;
CREATE INDEX rides_awaiting_offer ON rides (id) WHERE awaits_offer = 1;

CREATE TABLE ride_stops (
  ride_id TEXT NOT NULL REFERENCES rides (id),
  number INTEGER NOT NULL,
  lat_e7 INTEGER NOT NULL,
  lon_e7 INTEGER NOT NULL,
  PRIMARY KEY (ride_id, number)
) STRICT, WITHOUT ROWID;

CREATE TABLE offers (
  ride_id TEXT NOT NULL REFERENCES rides (id),
  number INTEGER NOT NULL,
  id TEXT NOT NULL UNIQUE,
  driver_id TEXT NOT NULL REFERENCES drivers,
  round INTEGER NOT NULL,
  state TEXT NOT NULL,
  pickup_eta_ms INTEGER NOT NULL,
  free_at INTEGER,
  offered_at INTEGER NOT NULL,
  expires_at INTEGER NOT NULL,
  closed_at INTEGER,
  PRIMARY KEY (ride_id, number)
) STRICT, WITHOUT ROWID;
CREATE UNIQUE INDEX one_open_offer_per_driver ON offers (driver_id) WHERE state = 'open';

CREATE TABLE assignments (
  ride_id TEXT NOT NULL REFERENCES rides (id),
  number INTEGER NOT NULL,
  driver_id TEXT NOT NULL REFERENCES drivers,
  vehicle_id TEXT NOT NULL REFERENCES vehicles,
  slot TEXT NOT NULL CHECK (slot IN ('current', 'next', 'reserved')),
  assigned_at INTEGER NOT NULL,
  current_at INTEGER,
  overrun_at INTEGER,
  ended_at INTEGER,
  end_reason TEXT,
  PRIMARY KEY (ride_id, number)
) STRICT, WITHOUT ROWID;
CREATE UNIQUE INDEX one_live_assignment_per_ride ON assignments (ride_id) WHERE ended_at IS NULL;
CREATE UNIQUE INDEX one_current_and_one_next_per_driver ON assignments (driver_id, slot)
  WHERE ended_at IS NULL AND slot <> 'reserved';
CREATE INDEX assignments_by_driver ON assignments (driver_id, ended_at);

CREATE TABLE dispatch_records (
  ride_id TEXT NOT NULL REFERENCES rides (id),
  round INTEGER NOT NULL,
  at INTEGER NOT NULL,
  explanation TEXT NOT NULL,
  PRIMARY KEY (ride_id, round)
) STRICT;

-- The outbox. The relay gives each event its feed_cursor after the commit.
CREATE TABLE events (
  id INTEGER PRIMARY KEY,
  feed_cursor INTEGER,
  kind TEXT NOT NULL,
  at INTEGER NOT NULL,
  ride_id TEXT,
  sequence INTEGER,
  status TEXT,
  offer_id TEXT,
  driver_id TEXT,
  driver_version INTEGER
) STRICT;
CREATE UNIQUE INDEX events_by_ride ON events (ride_id, sequence) WHERE ride_id IS NOT NULL;
CREATE UNIQUE INDEX events_in_feed ON events (feed_cursor) WHERE feed_cursor IS NOT NULL;
CREATE INDEX events_to_relay ON events (id) WHERE feed_cursor IS NULL;

-- Idempotency records.
CREATE TABLE answers (
  caller TEXT NOT NULL,
  key TEXT NOT NULL,
  fingerprint TEXT NOT NULL,
  at INTEGER NOT NULL,
  result TEXT NOT NULL,
  PRIMARY KEY (caller, key)
) STRICT;
CREATE INDEX answers_by_age ON answers (at);

-- Leases run on the database's clock.
CREATE VIEW clock AS SELECT CAST(unixepoch('subsec') * 1000 AS INTEGER) AS now;

-- One row. The lease's number fences earlier holders.
CREATE TABLE dispatcher (
  lease INTEGER NOT NULL UNIQUE,
  holder TEXT,
  expires_at INTEGER NOT NULL
) STRICT;
INSERT INTO dispatcher (lease, expires_at) VALUES (0, 0);

-- The nodes that are able to dispatch this city.
CREATE TABLE candidates (
  node TEXT PRIMARY KEY,
  cities_held INTEGER NOT NULL,
  expires_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE documents (
  name TEXT PRIMARY KEY,
  body BLOB NOT NULL
) STRICT;

CREATE TABLE trip_fixes (
  ride_id TEXT NOT NULL,
  phone_at INTEGER NOT NULL,
  lat_e7 INTEGER NOT NULL,
  lon_e7 INTEGER NOT NULL,
  at INTEGER NOT NULL,
  accuracy_m REAL,
  speed_mps REAL,
  heading_degrees REAL,
  plausible INTEGER NOT NULL,
  PRIMARY KEY (ride_id, phone_at, lat_e7, lon_e7)
) STRICT, WITHOUT ROWID;

CREATE TABLE trip_routes (
  ride_id TEXT PRIMARY KEY,
  fix_count INTEGER NOT NULL,
  distance_m INTEGER NOT NULL,
  routed_m INTEGER NOT NULL,
  off_road_m INTEGER NOT NULL,
  shape BLOB NOT NULL
) STRICT;

CREATE TABLE road_closures (
  id TEXT PRIMARY KEY,
  starts_at INTEGER NOT NULL,
  ends_at INTEGER NOT NULL,
  lifted_at INTEGER,
  created_by TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  reason TEXT NOT NULL,
  roads TEXT NOT NULL
) STRICT;
CREATE INDEX open_road_closures ON road_closures (ends_at, id) WHERE lifted_at IS NULL;
