//! Names for the two halves of a value that is stored as a JSON array of two.

/// Declares a struct with two public fields, which is written as `[first, second]`.
#[macro_export]
macro_rules! stored_as_pair {
    ($(#[$meta:meta])* pub struct $name:ident { $first:ident: $first_type:ty, $second:ident: $second_type:ty }) => {
        $(#[$meta])*
        // A derived `Deserialize` takes a struct's fields in order from an array.
        #[derive(Clone, Debug, PartialEq, serde::Deserialize)]
        pub struct $name {
            pub $first: $first_type,
            pub $second: $second_type,
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serde::Serialize::serialize(&(&self.$first, &self.$second), serializer)
            }
        }
    };
}
