//! Charts that are drawn a line at a time.

pub const MARGIN: f64 = 16.0;
pub const LINE: f64 = 18.0;
pub const BAR_HEIGHT: f64 = 12.0;
pub const RIGHT: &str = r#"text-anchor="end""#;
pub const GREY: &str = "#dcdcdc";

/// Okabe and Ito's palette, which survives colour blindness.
pub const COLOURS: [&str; 8] =
    ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#000000"];

pub struct Chart {
    elements: Vec<String>,
    /// The middle of the line being drawn.
    pub y: f64,
}

impl Default for Chart {
    fn default() -> Self {
        Self { elements: Vec::new(), y: MARGIN + LINE / 2.0 }
    }
}

impl Chart {
    pub fn legend<'a>(&mut self, entries: impl IntoIterator<Item = (&'a str, &'a str)>) {
        let mut x = MARGIN;
        for (name, colour) in entries {
            self.bar(x, BAR_HEIGHT, colour);
            self.text(x + LINE, "", name);
            x += 2.0 * LINE + 7.0 * name.len() as f64;
        }
    }

    pub fn bar(&mut self, x: f64, width: f64, colour: &str) {
        let y = self.y - BAR_HEIGHT / 2.0;
        self.elements.push(format!(
            r#"<rect x="{x:.1}" y="{y}" width="{width:.1}" height="{BAR_HEIGHT}" fill="{colour}"/>"#
        ));
    }

    /// `content` is made of identifiers and numbers, so it needs no escaping.
    pub fn text(&mut self, x: f64, attributes: &str, content: &str) {
        let y = self.y;
        self.elements
            .push(format!(r#"<text x="{x:.1}" y="{y}" dy="0.35em" {attributes}>{content}</text>"#));
    }

    /// The file, which ends after the line being drawn.
    pub fn finish(self, width: f64) -> String {
        let height = self.y + LINE / 2.0 + MARGIN;
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="sans-serif" font-size="12">
<rect width="100%" height="100%" fill="white"/>
{}
</svg>
"#,
            self.elements.join("\n")
        )
    }
}
