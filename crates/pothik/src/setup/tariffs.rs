//! First tariffs, of the right size for their currency.

use pothik_rides::Tariff;
use pothik_units::{Currency, VehicleClass};
use rust_decimal::Decimal;

/// Roughly what a kilometre by taxi costs where each currency is spent, in hundredths of its unit.
const PRICE_OF_A_KM: &[(i64, &str)] = &[
    (20, "BHD KWD OMR"),
    (30, "JOD"),
    (70, "AZN TND"),
    (100, "BND GEL MYR PAB SGD BYN"),
    (150, "BAM BGN CUC EUR FJD FKP GBP GIP LYD SHP USD KYD"),
    (200, "AED AUD BMD BRL BSD CAD PEN QAR SAR TMT PGK TOP WST"),
    (300, "AWG BBD BZD CHF ILS NZD PLN RON TJS XCG"),
    (500, "BOB GHS GTQ MAD MDL TTD XCD SVC"),
    (800, "CNY EGP MXN BWP SBD"),
    (1200, "DKK ERN HKD LSL MOP MVR NAD SEK SZL THB ZAR ZMW SLE"),
    (1500, "INR NOK PHP UAH HNL KGS NIO SCR ZWG"),
    (2500, "AFN BDT BTN RUB TWD MKD MRU SRD STN GMD"),
    (3500, "CZK DOP DZD ETB MUR MZN NPR TRY UYU"),
    (6000, "KES PKR CUP HTG"),
    (10_000, "ALL AMD CVE KZT LKR RSD JMD LRD VES DJF"),
    (20_000, "GYD VUV XPF KMF YER"),
    (35_000, "HUF ISK JPY NGN XAF XOF AOA SOS"),
    (70_000, "ARS CLP CRC IQD KRW RWF SDG"),
    (120_000, "MMK MWK TZS UGX BIF CDF"),
    (180_000, "COP MNT KHR MGA SSP UZS"),
    (450_000, "IDR PYG GNF SYP"),
    (1_200_000, "LAK VND"),
    (6_000_000, "IRR LBP"),
];
const USUAL_PRICE_OF_A_KM: i64 = 150;

pub(super) fn first_tariffs(currency: Currency) -> [(VehicleClass, Tariff); 3] {
    let listed = PRICE_OF_A_KM.iter().find(|(_, codes)| codes.contains(currency.code()));
    let car_km = Decimal::new(listed.map_or(USUAL_PRICE_OF_A_KM, |(price, _)| *price), 2);
    [(VehicleClass::CAR, 100), (VehicleClass::BIKE, 50), (VehicleClass::CNG, 70)].map(
        |(vehicle, percent_of_car)| {
            let price = |percent_of_km: i64| {
                let exact = car_km * Decimal::new(percent_of_car * percent_of_km, 4);
                exact.round_sf(2).unwrap_or(exact).round_dp(currency.decimals()).normalize()
            };
            (vehicle, Tariff::plain(price(200), price(100), price(15), price(400)))
        },
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prices_are_of_the_size_and_decimals_of_their_currency() {
        for (code, expected) in [
            ("BDT", "50 25 3.8 100"),
            ("USD", "3 1.5 0.22 6"),
            ("JPY", "700 350 52 1400"),
            ("KWD", "0.4 0.2 0.03 0.8"),
        ] {
            let [(_, car), ..] = first_tariffs(code.parse().unwrap());
            let prices = [car.base, car.per_km, car.per_minute, car.minimum];
            assert_eq!(prices.map(|price| price.to_string()).join(" "), expected, "{code}");
        }
    }

    #[test]
    fn no_listed_currency_rounds_a_price_to_nothing() {
        for code in PRICE_OF_A_KM.iter().flat_map(|(_, codes)| codes.split(' ')) {
            for (vehicle, tariff) in first_tariffs(code.parse().unwrap()) {
                tariff.validate(code.parse().unwrap()).unwrap();
                assert!(tariff.per_minute > Decimal::ZERO, "{code} {vehicle}");
            }
        }
    }
}
