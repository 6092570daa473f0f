import type { components } from "./schema";

export type Schemas = components["schemas"];
export type City = Schemas["SiteCity"];
export type Driver = Schemas["Driver"];
export type DriverStatus = Schemas["DriverStatus"];
export type Position = Schemas["Position"];
export type Quote = Schemas["Quote"];
export type Ride = Schemas["Ride"];
export type Trip = Schemas["Trip"];
