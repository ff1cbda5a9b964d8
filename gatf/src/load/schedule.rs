//! The level of load at each moment, and for a rate, when each pass is due. Times are seconds from the start.

use super::Profile;

/// For a run that ends by its iterations.
const ENDLESS: f64 = 1e9;

struct Slope {
    start: f64,
    length: f64,
    from: f64,
    to: f64,
    /// The passes that are due before it.
    before: f64,
}

pub(super) struct Schedule(Vec<Slope>);

impl Slope {
    fn level(&self, time: f64) -> f64 {
        self.from + (self.to - self.from) * ((time - self.start) / self.length).min(1.0)
    }

    fn passes(&self, time: f64) -> f64 {
        self.before + (time - self.start).min(self.length) * (self.from + self.level(time)) / 2.0
    }
}

impl Schedule {
    pub(super) fn of(profile: &Profile) -> Self {
        let (level, ramp_up) =
            (profile.rate.unwrap_or(profile.most_users() as f64), profile.ramp_up.unwrap_or_default().as_secs_f64());
        let steady = [(ramp_up, level), (profile.duration.map_or(ENDLESS, |all| all.as_secs_f64() - ramp_up), level)];
        let staged = Vec::from_iter(profile.stages.iter().map(|stage| (stage.time.as_secs_f64(), stage.level)));
        let (mut slopes, mut start, mut from, mut before) = (Vec::new(), 0.0, 0.0, 0.0);
        for &(length, to) in if staged.is_empty() { &steady[..] } else { &staged } {
            slopes.extend((length > 0.0).then_some(Slope { start, length, from, to, before }));
            (start, before, from) = (start + length, before + length * (from + to) / 2.0, to);
        }
        Self(slopes)
    }

    pub(super) fn end(&self) -> f64 {
        self.0.last().map_or(0.0, |last| last.start + last.length)
    }

    fn slope(&self, time: f64) -> Option<&Slope> {
        self.0.iter().rfind(|slope| slope.start <= time)
    }

    pub(super) fn users(&self, time: f64) -> usize {
        self.slope(time).map_or(0, |slope| slope.level(time).ceil() as usize)
    }

    /// How many passes should have begun. The first is due at the start, and none at the very end.
    pub(super) fn due(&self, time: f64) -> u64 {
        let passes = |time| self.slope(time).map_or(0.0, |slope| slope.passes(time));
        (passes(time).floor() + 1.0).min((passes(self.end()) - 1e-6).ceil()) as u64
    }

    /// When a pass, counted from 0, is due.
    pub(super) fn time_of(&self, pass: u64) -> f64 {
        let Some(slope) = self.0.iter().rfind(|slope| slope.before <= pass as f64 && slope.from + slope.to > 0.0)
        else {
            return 0.0;
        };
        let (wanted, rise) = (pass as f64 - slope.before, (slope.to - slope.from) / slope.length);
        // The root of from·t + rise·t²/2 = wanted, in the form that holds for no rise too.
        let root = slope.from + (slope.from.powi(2) + 2.0 * rise * wanted).max(0.0).sqrt();
        slope.start + if wanted > 0.0 { 2.0 * wanted / root } else { 0.0 }
    }
}
