//! Turns the values of the ECS into those of rhai, and back.

use ecs::{Entity, Value};
use rhai::{Array, Dynamic, Map};

use crate::mistake::ScriptResult;

/// Without a limit, a script could nest lists until converting them overflows the stack.
const MOST_LEVELS: usize = 16;

pub fn to_script(value: &Value) -> ScriptResult<Dynamic> {
    Ok(match value {
        Value::Unit | Value::Optional(None) => Dynamic::UNIT,
        Value::Optional(Some(content)) => to_script(content)?,
        Value::Bool(flag) => Dynamic::from(*flag),
        Value::Int(number) => match i64::try_from(*number) {
            Ok(number) => Dynamic::from(number),
            Err(_) => return Err(format!("{number} is too large for a script").into()),
        },
        Value::Float(number) => Dynamic::from(*number),
        Value::Text(text) => Dynamic::from(text.clone()),
        Value::Entity(entity) => Dynamic::from(*entity),
        Value::List(elements) => {
            let elements: ScriptResult<Array> = elements.iter().map(to_script).collect();
            Dynamic::from(elements?)
        }
        Value::Record(fields) => {
            let mut map = Map::new();
            for (name, field) in fields {
                map.insert(name.as_ref().into(), to_script(field)?);
            }
            Dynamic::from(map)
        }
        other => return Err(format!("a script cannot read {other}").into()),
    })
}

pub fn from_script(value: &Dynamic) -> ScriptResult<Value> {
    from_script_within(value, MOST_LEVELS)
}

fn from_script_within(value: &Dynamic, levels: usize) -> ScriptResult<Value> {
    if levels == 0 {
        return Err("the value has too many lists and maps inside each other".into());
    }
    let inner = |part: &Dynamic| from_script_within(part, levels - 1);
    if value.is_unit() {
        Ok(Value::Unit)
    } else if let Ok(flag) = value.as_bool() {
        Ok(flag.into())
    } else if let Ok(number) = value.as_int() {
        Ok(number.into())
    } else if let Ok(number) = value.as_float() {
        Ok(number.into())
    } else if value.is_string() || value.is_char() {
        Ok(value.to_string().into())
    } else if let Some(entity) = value.read_lock::<Entity>() {
        Ok(Value::Entity(*entity))
    } else if let Ok(array) = value.as_array_ref() {
        let elements: ScriptResult<_> = array.iter().map(inner).collect();
        Ok(Value::List(elements?))
    } else if let Ok(map) = value.as_map_ref() {
        let mut fields = Vec::new();
        for (name, field) in map.iter() {
            fields.push((name.to_string(), inner(field)?));
        }
        Ok(Value::record(fields))
    } else {
        Err(format!("a field cannot hold a `{}`", value.type_name()).into())
    }
}
