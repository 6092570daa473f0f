// A map for tests: seven streets across seven avenues, about 220 m apart, with a hospital and a station.
const STREETS = ["Ash", "Birch", "Cedar", "Elm", "Fir", "Hazel", "Larch"];
const AVENUES = ["Amber", "Coral", "Garnet", "Jade", "Onyx", "Pearl", "Topaz"];
const BLOCK_DEGREES = 0.002;

export function corner(street: number, avenue: number, southLat = 23.8) {
  return { lat: southLat + street * BLOCK_DEGREES, lon: 90.4 + avenue * BLOCK_DEGREES };
}

export const HOSPITAL = corner(1, 1.5);
export const STATION = corner(5, 4.5);

export function gridMap(southLat: number) {
  const tags = (all: object) =>
    Object.entries(all)
      .map(([key, value]) => `<tag k="${key}" v="${value}"/>`)
      .join("");
  const node = (id: number, street: number, avenue: number, all = {}) => {
    const { lat, lon } = corner(street, avenue, southLat);
    return `<node id="${id}" lat="${lat.toFixed(7)}" lon="${lon.toFixed(7)}">${tags(all)}</node>`;
  };
  const way = (id: number, name: string, nodes: number[]) =>
    `<way id="${id}">${nodes.map((ref) => `<nd ref="${ref}"/>`).join("")}${tags({ highway: "tertiary", name })}</way>`;
  const idOf = (street: number, avenue: number) => 1 + street * 10 + avenue;
  return [
    '<?xml version="1.0"?><osm version="0.6">',
    ...STREETS.flatMap((_, street) => AVENUES.map((_, avenue) => node(idOf(street, avenue), street, avenue))),
    node(101, 1.02, 1.5, { amenity: "hospital", name: "Mercy Hospital" }),
    node(102, 5.02, 4.5, { railway: "station", name: "North Station" }),
    ...STREETS.map((name, street) =>
      way(
        1 + street,
        `${name} Street`,
        AVENUES.map((_, avenue) => idOf(street, avenue)),
      ),
    ),
    ...AVENUES.map((name, avenue) =>
      way(
        11 + avenue,
        `${name} Avenue`,
        STREETS.map((_, street) => idOf(street, avenue)),
      ),
    ),
    "</osm>",
  ].join("\n");
}
