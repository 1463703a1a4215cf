//! `file:` URLs, as editors and Java programs write them.

use percent_encoding::percent_decode_str;

/// The path that a `file:` URL with forward slashes means, or `None` for any other text.
pub(crate) fn path_of_file_url(url: &str) -> Option<String> {
    let (_, rest) = url.split_once(':').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("file"))?;
    let rest = rest.strip_prefix("//localhost").filter(|rest| rest.starts_with('/')).unwrap_or(rest);
    let path = rest.trim_start_matches('/');
    let slashes = rest.len() - path.len();
    let start = match (path.as_bytes(), slashes) {
        // A drive, or a variable that holds a whole path.
        ([_, b':', ..] | [b'$', b'{', ..], _) => "",
        // `file:a` and `file://../a` are relative.
        (_, 0) | ([b'.', ..], 2) => "",
        // `file:/a` and `file:///a` start at the root.
        (_, 1 | 3) => "/",
        // `file://host/a` is another machine's share.
        _ => "//",
    };
    Some(format!("{start}{}", percent_decode_str(path).decode_utf8_lossy()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_number_of_slashes_is_understood() {
        for (urls, path) in [
            ("file:/d/a%20b file:///d/a%20b FILE://localhost/d/a%20b", "/d/a b"),
            ("file:C:/a file:/C:/a file://C:/a file:///C:/a", "C:/a"),
            ("file://host/a file:////host/a file://///host/a", "//host/a"),
            ("file://${D}/a file:///${D}/a", "${D}/a"),
            ("file:../a file://../a", "../a"),
        ] {
            for url in urls.split(' ') {
                assert_eq!(path_of_file_url(url).as_deref(), Some(path), "{url}");
            }
        }
        assert_eq!(path_of_file_url("C:/file:/a"), None);
    }
}
