use super::DriveOn;

const SHARPEST_TURN_S: f32 = 7.5;
const U_TURN_S: f32 = 20.0;
/// Makes turns across oncoming traffic dearer than those away from it.
const BIAS: f32 = 1.075;

pub(crate) const TURN_ROUND_S: f32 = SHARPEST_TURN_S + U_TURN_S;

/// Rises along an S-curve with the angle, which is positive to the right.
pub(crate) fn turn_cost_s(angle_degrees: f32, drive_on: DriveOn) -> f32 {
    let crosses_traffic = (angle_degrees < 0.0) == (drive_on == DriveOn::Right);
    let bias = if crosses_traffic { BIAS } else { 1.0 / BIAS };
    SHARPEST_TURN_S / (1.0 + (6.5 / bias - 13.0 * bias * angle_degrees.abs() / 180.0).exp())
}
