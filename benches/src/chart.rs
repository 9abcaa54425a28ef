//! The speed table as a picture.

const WIDTH: f64 = 760.0;
const LABELS: f64 = 130.0;
const TOP: f64 = 64.0;
const ROW: f64 = 24.0;
/// The axis runs from 1/64 to 16, in powers of two.
const POWERS: [i32; 2] = [-6, 4];
const BEVY: &str = "#d9822b";
const HECS: &str = "#7a5cc7";

/// Our time over that of others, for one workload.
pub struct Bars {
    pub name: &'static str,
    pub fastest: f64,
    pub bevy: Option<f64>,
    pub hecs: Option<f64>,
}

fn x(ratio: f64) -> f64 {
    let [low, high] = POWERS.map(f64::from);
    LABELS + (ratio.log2().clamp(low, high) - low) / (high - low) * (WIDTH - LABELS - 30.0)
}

pub fn svg(rows: &[Bars]) -> String {
    let bottom = TOP + ROW * rows.len() as f64;
    let mut parts = vec![
        format!(r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {}" font-family="sans-serif" font-size="12">"#, bottom + 30.0),
        r#"<rect width="100%" height="100%" fill="white"/>"#.to_owned(),
        r#"<text x="12" y="22" font-size="15" font-weight="bold">Time of aspect-ecs over that of others (left of 1 is faster)</text>"#.to_owned(),
        format!(r#"<text x="12" y="44">Bars: the fastest peer at each workload. <tspan fill="{BEVY}">● bevy_ecs</tspan> <tspan fill="{HECS}">● hecs</tspan></text>"#),
    ];
    for power in POWERS[0]..=POWERS[1] {
        let (at, colour) = (
            x(2_f64.powi(power)),
            if power == 0 { "#333" } else { "#e3e3e3" },
        );
        let label = if power < 0 {
            format!("1/{}", 1 << -power)
        } else {
            (1 << power).to_string()
        };
        parts.push(format!(r#"<path d="M{at} {TOP}V{bottom}" stroke="{colour}"/><text x="{at}" y="{}" text-anchor="middle">{label}</text>"#, bottom + 18.0));
    }
    for (row, bars) in rows.iter().enumerate() {
        let (y, end) = (TOP + ROW * (row as f64 + 0.5), x(bars.fastest));
        let colour = if bars.fastest <= 1.0 {
            "#8fd0a5"
        } else {
            "#eba7a0"
        };
        parts.push(format!(
            r#"<text x="12" y="{}">{}</text>"#,
            y + 4.0,
            bars.name
        ));
        parts.push(format!(
            r#"<path d="M{} {y}H{end:.1}" stroke="{colour}" stroke-width="14"/>"#,
            x(1.0)
        ));
        parts.push(format!(
            r#"<text x="{:.1}" y="{}">{:.2}</text>"#,
            end.max(x(1.0)) + 8.0,
            y + 4.0,
            bars.fastest
        ));
        for (ratio, colour, offset) in [(bars.bevy, BEVY, -3.0), (bars.hecs, HECS, 3.0)] {
            parts.extend(ratio.map(|ratio| {
                format!(
                    r#"<circle cx="{:.1}" cy="{}" r="3.5" fill="{colour}"/>"#,
                    x(ratio),
                    y + offset
                )
            }));
        }
    }
    parts.join("\n") + "\n</svg>\n"
}
