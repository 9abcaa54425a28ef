//! The one list of tuple lengths.

/// Calls a macro for each length from 1 to 16, with a type name and a value name for each element.
macro_rules! for_each_arity {
    ($callback:ident) => {
        for_each_arity!(
            $callback: T15 v15, T14 v14, T13 v13, T12 v12, T11 v11, T10 v10, T9 v9, T8 v8,
            T7 v7, T6 v6, T5 v5, T4 v4, T3 v3, T2 v2, T1 v1, T0 v0
        );
    };
    ($callback:ident:) => {};
    ($callback:ident: $T:ident $value:ident $(, $Ts:ident $values:ident)*) => {
        for_each_arity!($callback: $($Ts $values),*);
        $callback!($T $value $(, $Ts $values)*);
    };
}
