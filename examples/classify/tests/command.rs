//! The command as a user runs it, on made-up weights and against a hub on this machine.

mod made_up;

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, thread};

use image::{DynamicImage, Rgb, RgbImage};

/// A user with a folder of their own, which holds `photo.png` and their empty cache.
struct User {
    home: PathBuf,
    /// Without one they are offline.
    hub: Option<String>,
}

impl User {
    fn new(name: &str) -> Self {
        let home = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("classify-{name}"));
        _ = fs::remove_dir_all(&home);
        fs::create_dir_all(&home).unwrap();
        photo(300, 200).save(home.join("photo.png")).unwrap();
        Self { home, hub: None }
    }

    fn write(&self, file: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.home.join(file), contents).unwrap();
    }

    /// The exit code, the standard output and the standard error.
    fn run(&self, arguments: &str) -> (Option<i32>, String, String) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_classify"));
        command.args(arguments.split(' ')).current_dir(&self.home).env_clear().env("HF_HOME", "hf");
        match &self.hub {
            Some(url) => command.env("HF_ENDPOINT", url),
            None => command.env("HF_HUB_OFFLINE", "1"),
        };
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        (output.status.code(), text(output.stdout), text(output.stderr))
    }

    fn succeeds(&self, arguments: &str) -> String {
        let (code, answer, messages) = self.run(arguments);
        assert_eq!(code, Some(0), "{messages}");
        answer
    }

    fn fails(&self, arguments: &str, words: &[&str]) {
        let (code, answer, message) = self.run(arguments);
        assert_eq!((code, answer.as_str(), message.lines().count()), (Some(1), "", 1), "{message}");
        assert!(words.iter().all(|word| message.contains(word)), "{message}");
    }
}

fn photo(width: u32, height: u32) -> DynamicImage {
    RgbImage::from_fn(width, height, |x, y| Rgb([(x ^ y) as u8; 3])).into()
}

fn names() -> String {
    let names = (0..1000).map(|class| (class.to_string(), format!("thing {class}").into()));
    serde_json::json!({"id2label": serde_json::Map::from_iter(names)}).to_string()
}

/// Serves `weights` and the names with `status`, and leaves the last `missing` bytes unsent.
fn hub(status: &'static str, weights: Vec<u8>, missing: usize) -> Option<String> {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let request: String = lines.take_while(|line| !line.is_empty()).collect();
            let names = names().into_bytes();
            let body = if request.contains("/config.json") { &names } else { &weights };
            let length = body.len();
            _ = write!(stream, "HTTP/1.1 {status}\r\nx-repo-commit: c0ffee\r\n");
            _ = write!(stream, "content-length: {length}\r\n\r\n");
            if request.starts_with("GET") {
                _ = stream.write_all(&body[..length - missing]);
            }
        }
    });
    Some(url)
}

#[test]
fn it_downloads_once_and_prints_the_top_five() {
    let user = User { hub: hub("200 OK", made_up::mobilenetv2(), 0), ..User::new("download") };
    let answer = user.succeeds("mobilenetv2 photo.png");
    let probability = |line: &str| {
        let fields: Vec<_> = line.splitn(3, ' ').collect();
        assert_eq!(fields[2], format!("thing {}", fields[0]));
        fields[1].parse::<f32>().unwrap()
    };
    let probabilities: Vec<_> = answer.lines().map(probability).collect();
    assert!(probabilities.len() == 5 && probabilities.is_sorted_by(|a, b| a > b), "{answer}");

    let (_, again, profile) =
        User { hub: None, ..user }.run("mobilenetv2 photo.png --threads 2 --profile");
    assert_eq!(again, answer);
    let line = profile.lines().find(|line| line.starts_with("blocks.3.1.conv_dw")).unwrap();
    assert!(line.contains(" ms ") && line.contains("depthwise"), "{profile}");
}

#[test]
fn a_folder_needs_no_hub_and_the_colour_type_does_not_matter() {
    let user = User::new("folder");
    user.write("model.safetensors", made_up::mobilenetv2());
    let (code, _, warning) = user.run("mobilenetv2 photo.png --weights .");
    assert!(code == Some(0) && warning.contains("no names"), "{warning}");

    user.write("config.json", names());
    let answer = user.succeeds("mobilenetv2 photo.png --weights .");
    assert!(answer.contains("thing"), "{answer}");
    photo(300, 200).to_luma_alpha16().save(user.home.join("grey.png")).unwrap();
    assert_eq!(user.succeeds("mobilenetv2 grey.png --weights ."), answer);
    photo(3, 50).save(user.home.join("other.jpg")).unwrap();
    assert_ne!(user.succeeds("mobilenetv2 other.jpg --weights ."), answer);
}

#[test]
fn a_failed_download_is_explained_and_not_kept() {
    let mut user = User::new("failed-download");
    for (hub, cause) in [
        (hub("404 Not Found", vec![], 0), "404"),
        (hub("200 OK", vec![0; 100], 50), "closed"),
        (None, "HF_HUB_OFFLINE"),
    ] {
        user.hub = hub;
        user.fails("resnet18 photo.png", &["cannot download", "timm/resnet18.a1_in1k", cause]);
    }
}

#[test]
fn bad_weights_are_explained() {
    let user = User::new("bad-weights");
    let fails = |model, cause| {
        user.fails(&format!("{model} photo.png --weights ."), &["model.safetensors", cause]);
    };
    fails("resnet18", "cannot read");
    let weights = made_up::mobilenetv2();
    user.write("model.safetensors", &weights[..weights.len() / 2]);
    fails("mobilenetv2", "not a whole safetensors file");
    user.write("model.safetensors", weights);
    fails("resnet18", "`conv1.weight`");
    user.write("model.safetensors", made_up::file(&[("conv1.weight".into(), vec![64, 3, 3, 3])]));
    fails("resnet18", "not F32 [64, 3, 7, 7]");
}

#[test]
fn an_unreadable_photo_is_explained() {
    let user = User::new("bad-photo");
    user.write("text.png", "not a photo");
    user.write("cut.png", &fs::read(user.home.join("photo.png")).unwrap()[..200]);
    for file in ["absent.png", "text.png", "cut.png", "."] {
        user.fails(&format!("resnet18 {file}"), &["cannot read the photo", file]);
    }
}
