//! Values that may be one, a list or a range. A list makes an axis of the grid.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, Deserializer, IntoDeserializer, MapAccess, SeqAccess, Visitor};

pub(crate) const MOST_JOBS: usize = 100_000;

/// One value or a list of them. It is empty only where the key was left out.
#[derive(Debug, Clone)]
pub(crate) struct Many<T>(pub Vec<T>);

/// One number, a list, or a logarithmic range.
#[derive(Debug, Clone, Default)]
pub(crate) struct Numbers(pub Vec<f64>);

/// Numbers from `from` to `to`, evenly spaced on a logarithmic scale.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Range {
    from: f64,
    to: f64,
    /// Steps for each factor of ten.
    #[serde(default = "one")]
    per_decade: f64,
}

fn one() -> f64 {
    1.0
}

impl Range {
    fn numbers(&self) -> Result<Vec<f64>, String> {
        let Self {
            from,
            to,
            per_decade,
        } = *self;
        if !(from > 0.0
            && from <= to
            && to.is_finite()
            && per_decade > 0.0
            && per_decade.is_finite())
        {
            return Err("a range needs 0 < from <= to and per_decade above 0, all finite".into());
        }
        let steps = ((to.log10() - from.log10()) * per_decade + 1e-9).floor();
        if steps >= MOST_JOBS as f64 {
            return Err(format!(
                "this range has more than {MOST_JOBS} values, the limit on an experiment's jobs"
            ));
        }
        // Twelve digits make the decades exact, and keep keys alike where two maths libraries differ in the last bit.
        let value = |step: usize| {
            format!(
                "{:.11e}",
                10f64.powf(from.log10() + step as f64 / per_decade)
            )
            .parse()
        };
        (0..=steps as usize)
            .map(|step| value(step).map_err(|_| "this range overflows".into()))
            .collect()
    }
}

impl<T> Default for Many<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

/// `#[serde(untagged)]` would do this, but loses the place and the cause of an error.
struct OneOrList<T, Table>(PhantomData<(T, Table)>);

/// What a table stands for where a value is expected.
trait Expands<T> {
    fn expand(self) -> Result<Vec<T>, String>;
}

impl<T> Expands<T> for T {
    fn expand(self) -> Result<Vec<T>, String> {
        Ok(vec![self])
    }
}

impl Expands<Number> for Range {
    fn expand(self) -> Result<Vec<Number>, String> {
        Ok(self.numbers()?.into_iter().map(Number).collect())
    }
}

macro_rules! visit_one {
    ($($method:ident($kind:ty)),*) => {$(
        fn $method<E: de::Error>(self, value: $kind) -> Result<Vec<T>, E> {
            Ok(vec![T::deserialize(value.into_deserializer())?])
        }
    )*};
}

impl<'de, T: Deserialize<'de>, Table: Deserialize<'de> + Expands<T>> Visitor<'de>
    for OneOrList<T, Table>
{
    type Value = Vec<T>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a value or a list of values")
    }

    visit_one!(
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64),
        visit_str(&str)
    );

    fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Vec<T>, A::Error> {
        Table::deserialize(MapAccessDeserializer::new(table))?
            .expand()
            .map_err(de::Error::custom)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Vec<T>, A::Error> {
        let values = Vec::deserialize(SeqAccessDeserializer::new(list))?;
        if values.is_empty() {
            Err(de::Error::custom("an empty list leaves nothing to run"))
        } else {
            Ok(values)
        }
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Many<T> {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        source
            .deserialize_any(OneOrList::<T, T>(PhantomData))
            .map(Self)
    }
}

struct Number(f64);

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        let value = toml::Value::deserialize(source)?;
        let number = match &value {
            toml::Value::Integer(whole) => Some(*whole as f64),
            toml::Value::String(text) if text == "inf" => Some(f64::INFINITY),
            other => other.as_float().filter(|number| !number.is_nan()),
        };
        number
            .map(Self)
            .ok_or_else(|| de::Error::custom(format_args!("expected a number, but found {value}")))
    }
}

impl<'de> Deserialize<'de> for Numbers {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        let numbers = source.deserialize_any(OneOrList::<Number, Range>(PhantomData))?;
        Ok(Self(numbers.into_iter().map(|number| number.0).collect()))
    }
}

impl<T: JsonSchema> JsonSchema for Many<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("Many{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let one = generator.subschema_for::<T>();
        json_schema!({"anyOf": [one, {"type": "array", "items": one, "minItems": 1}]})
    }
}

impl JsonSchema for Numbers {
    fn schema_name() -> Cow<'static, str> {
        "Numbers".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let one = json_schema!({"anyOf": [{"type": "number"}, {"const": "inf"}]});
        json_schema!({"anyOf": [one, {"type": "array", "items": one, "minItems": 1}, generator.subschema_for::<Range>()]})
    }
}
