//! Holds every answer that any test gets to the OpenAPI document, so that types made from it are true.
//!
//! It is stricter than JSON Schema: a field that the document does not name is a fault.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use serde_json::Value;

static DOCUMENT: LazyLock<Value> = LazyLock::new(pothik_server::openapi_document);

#[track_caller]
pub(super) fn check_answer(method: &str, path: &str, status: u16, body: &Value) {
    let path = path.split('?').next().unwrap();
    let fits = |template: &str| {
        template.split('/').count() == path.split('/').count()
            && std::iter::zip(template.split('/'), path.split('/'))
                .all(|(wanted, part)| wanted == part || wanted.contains('{'))
    };
    let operations = DOCUMENT["paths"].as_object().unwrap().iter();
    let operation = operations
        .filter_map(|(template, item)| Some((template, item.get(method.to_lowercase())?)))
        .filter(|(template, _)| fits(template))
        .min_by_key(|(template, _)| template.matches('{').count());
    // Of OSRM's answers it describes only the usual fields.
    let Some((template, operation)) = operation.filter(|_| !path.starts_with("/osrm/")) else {
        return;
    };
    let responses = &operation["responses"];
    let response = responses.get(status.to_string()).unwrap_or(&responses["default"]);
    let mut kinds = response["content"].as_object().into_iter().flatten();
    let (_, content) = kinds.find(|(kind, _)| kind.ends_with("json")).expect("undescribed JSON");
    if let Err(fault) = check(&content["schema"], body) {
        panic!("{method} {template} {status} differs from the document at {fault}\n in {body}");
    }
}

/// For what comes over a stream or a socket.
#[track_caller]
pub(super) fn check_message(schema: &str, message: &Value) {
    if let Err(fault) = check(&DOCUMENT["components"]["schemas"][schema], message) {
        panic!("{schema} differs from the document at {fault}\n in {message}");
    }
}

fn check(schema: &Value, value: &Value) -> Result<(), String> {
    let described = described_fields(schema, value)?;
    let mut names = value.as_object().into_iter().flat_map(|fields| fields.keys());
    let unknown = names.find(|name| !described.contains(name));
    unknown.map_or(Ok(()), |name| Err(format!(".{name}: it is not described")))
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn is_a(kind: &Value, value: &Value) -> bool {
    match value {
        Value::Null => kind == "null",
        Value::Bool(_) => kind == "boolean",
        Value::Number(number) => kind == "number" || kind == "integer" && !number.is_f64(),
        Value::String(_) => kind == "string",
        Value::Array(_) => kind == "array",
        Value::Object(_) => kind == "object",
    }
}

/// Checks `value`, and gives those of its fields that `schema` speaks of.
fn described_fields<'a>(schema: &Value, value: &'a Value) -> Result<BTreeSet<&'a String>, String> {
    if let Some(target) = schema["$ref"].as_str() {
        return described_fields(DOCUMENT.pointer(&target[1..]).unwrap(), value);
    }
    let kind = &schema["type"];
    if !kind.is_null() && !list(kind).iter().chain([kind]).any(|kind| is_a(kind, value)) {
        return Err(format!(": {value} is not {kind}"));
    }
    if schema["enum"].is_array() && !list(&schema["enum"]).contains(value) {
        return Err(format!(": {value} is not among {}", schema["enum"]));
    }
    let mut required = list(&schema["required"]).iter().flat_map(Value::as_str);
    if let Some(name) = required.find(|name| value.is_object() && value.get(name).is_none()) {
        return Err(format!(".{name}: it is missing"));
    }
    for item in list(value).iter().filter(|_| schema["items"].is_object()) {
        check(&schema["items"], item).map_err(|fault| format!("[]{fault}"))?;
    }

    let mut described = BTreeSet::new();
    let is_free = !kind.is_null() && schema["properties"].is_null();
    for (name, field) in value.as_object().into_iter().flatten() {
        let own = schema["properties"].get(name).or(schema.get("additionalProperties"));
        if let Some(own) = own {
            check(own, field).map_err(|fault| format!(".{name}{fault}"))?;
        }
        described.extend((own.is_some() || is_free).then_some(name));
    }
    for part in list(&schema["allOf"]) {
        described.extend(described_fields(part, value)?);
    }
    if let Some(choices) = schema["oneOf"].as_array() {
        let tries: Vec<_> = choices.iter().map(|choice| described_fields(choice, value)).collect();
        let fitting = tries.iter().flatten().next();
        described.extend(fitting.ok_or_else(|| format!(": no choice fits: {tries:?}"))?);
    }
    Ok(described)
}

#[test]
fn a_missing_stray_or_mistyped_field_is_found() {
    let fault = |event| check(&DOCUMENT["components"]["schemas"]["PositionEvent"], &event).err();
    assert_eq!(fault(serde_json::json!({"eta_s": null, "lat": 1})), None);
    for (event, expected) in [
        (serde_json::json!({}), ".eta_s: it is missing"),
        (serde_json::json!({"eta_s": 1, "alt": 2}), ".alt: it is not described"),
        (serde_json::json!({"eta_s": 1, "lat": null}), ".lat: null is not \"number\""),
    ] {
        assert_eq!(fault(event).unwrap(), expected);
    }
}
