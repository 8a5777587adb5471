//! Splits a `multipart/mixed` batch reply into its HTTP responses. A part that cannot be read is left out.

use httparse::{EMPTY_HEADER, Response, Status, parse_headers};
use memchr::memmem;

#[derive(Debug, PartialEq)]
pub struct Part<'a> {
    /// Its Content-ID, without the angle brackets.
    pub id: String,
    pub status: u16,
    pub body: &'a [u8],
}

pub fn parts<'a>(content_type: &str, body: &'a [u8]) -> Vec<Part<'a>> {
    let parameters = content_type
        .split(';')
        .filter_map(|parameter| parameter.split_once('='));
    let boundary = parameters
        .into_iter()
        .find(|(name, _)| name.trim().eq_ignore_ascii_case("boundary"));
    let Some((_, boundary)) = boundary else {
        return Vec::new();
    };
    let delimiter = format!("--{}", boundary.trim().trim_matches('"'));
    let starts: Vec<usize> = memmem::find_iter(body, &delimiter)
        .filter(|&at| at == 0 || body[at - 1] == b'\n')
        .collect();
    starts
        .windows(2)
        .filter_map(|pair| part(body.get(pair[0] + delimiter.len()..pair[1])?))
        .collect()
}

fn part(bytes: &[u8]) -> Option<Part<'_>> {
    let bytes = bytes.trim_ascii_start();
    let mut headers = [EMPTY_HEADER; 32];
    let Status::Complete((length, headers)) = parse_headers(bytes, &mut headers).ok()? else {
        return None;
    };
    let id = headers
        .iter()
        .find(|header| header.name.eq_ignore_ascii_case("content-id"))?
        .value;
    let id = String::from_utf8_lossy(id)
        .trim()
        .trim_matches(['<', '>'])
        .to_owned();
    let mut headers = [EMPTY_HEADER; 32];
    let mut response = Response::new(&mut headers);
    let Status::Complete(head) = response.parse(&bytes[length..]).ok()? else {
        return None;
    };
    Some(Part {
        id,
        status: response.code?,
        body: bytes[length + head..].trim_ascii(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_keep_their_own_id_and_status_and_a_cut_one_is_left_out() {
        let body = b"\r\n--b\r\nContent-ID: <response-url+1>\r\n\r\nHTTP/1.1 429 Too Many\r\nA: b\r\n\r\n{}\r\n\
            --b\r\nContent-ID: <response-url+0>\r\n\r\nHTTP/1.1 200 OK\r\n\r\n{\"url";
        let found = parts("multipart/mixed; boundary=\"b\"", body);
        assert_eq!(
            found,
            [Part {
                id: "response-url+1".into(),
                status: 429,
                body: b"{}"
            }]
        );
        assert_eq!(parts("text/html", body), []);
    }
}
