//! The code that changes the handles in a type's fields, and `#[derive(MapEntities)]`.
//!
//! A derive sees only how a field's type is spelt, so the code asks the compiler whether the type has `MapEntities`.
//! Fields that are plainly without handles get no code at all, which keeps a game's build short.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Data, Fields, GenericArgument, Index, Path, PathArguments, Type, parse_quote};

use crate::errors::Errors;
use crate::input::Input;

const WITHOUT_HANDLES: [&str; 19] = [
    "bool",
    "char",
    "f32",
    "f64",
    "i8",
    "i16",
    "i32",
    "i64",
    "i128",
    "isize",
    "u8",
    "u16",
    "u32",
    "u64",
    "u128",
    "usize",
    "str",
    "String",
    "PhantomData",
];
const COLLECTIONS: [&str; 8] = [
    "Option",
    "Box",
    "Vec",
    "VecDeque",
    "LinkedList",
    "BinaryHeap",
    "HashSet",
    "BTreeSet",
];

/// How to get at the handles in a value.
enum Route {
    /// Through the type's own `MapEntities`, if it has that.
    Whole(Type),
    /// Through those members of a tuple that may hold any.
    Members(Vec<(Index, Route)>),
    /// Through each item of a collection.
    Items {
        collection: Type,
        item: Box<Type>,
        route: Box<Route>,
    },
}

impl Route {
    /// `None` if the type plainly holds no handle.
    fn of(ty: &Type) -> Option<Self> {
        match ty {
            Type::Group(group) => Self::of(&group.elem),
            Type::Paren(paren) => Self::of(&paren.elem),
            Type::Tuple(tuple) => {
                let member = |(at, ty)| Some((Index::from(at), Self::of(ty)?));
                let members: Vec<_> = tuple.elems.iter().enumerate().filter_map(member).collect();
                (!members.is_empty()).then_some(Self::Members(members))
            }
            Type::Array(array) => Self::of_collection(ty, &array.elem),
            Type::Path(path) => Self::of_named(ty, &path.path),
            Type::Macro(_) => Some(Self::Whole(ty.clone())),
            _ => None,
        }
    }

    fn of_named(ty: &Type, path: &Path) -> Option<Self> {
        let name = last_name(path);
        let is_map = name.ends_with("HashMap") || name == "BTreeMap";
        match type_arguments(path).as_slice() {
            _ if WITHOUT_HANDLES.contains(&name.as_str()) => None,
            [Type::Slice(slice)] if name == "Box" => Self::of_collection(ty, &slice.elem),
            [item] if COLLECTIONS.contains(&name.as_str()) => Self::of_collection(ty, item),
            [key, value, ..] if is_map => Self::of_collection(ty, &parse_quote!((#key, #value))),
            _ => Some(Self::Whole(ty.clone())),
        }
    }

    fn of_collection(collection: &Type, item: &Type) -> Option<Self> {
        Some(match Self::of(item)? {
            // The collection has the trait if its item has.
            Self::Whole(_) => Self::Whole(collection.clone()),
            route => Self::Items {
                collection: collection.clone(),
                item: Box::new(item.clone()),
                route: Box::new(route),
            },
        })
    }
}

fn last_name(path: &Path) -> String {
    let last = path.segments.last();
    last.map(|last| last.ident.to_string()).unwrap_or_default()
}

fn type_arguments(path: &Path) -> Vec<&Type> {
    let arguments = path.segments.last().map(|last| &last.arguments);
    let Some(PathArguments::AngleBracketed(list)) = arguments else {
        return Vec::new();
    };
    let types = list.args.iter().filter_map(|argument| match argument {
        GenericArgument::Type(ty) => Some(ty),
        _ => None,
    });
    types.collect()
}

/// The first type named `Entity` that a value of this type may hold.
fn named_handle(ty: &Type) -> Option<&Type> {
    match ty {
        Type::Group(group) => named_handle(&group.elem),
        Type::Paren(paren) => named_handle(&paren.elem),
        Type::Array(array) => named_handle(&array.elem),
        Type::Slice(slice) => named_handle(&slice.elem),
        Type::Tuple(tuple) => tuple.elems.iter().find_map(named_handle),
        Type::Path(path) => match last_name(&path.path).as_str() {
            "Entity" => Some(ty),
            "PhantomData" => None,
            _ => type_arguments(&path.path)
                .into_iter()
                .find_map(named_handle),
        },
        _ => None,
    }
}

/// The code for all the fields of a type.
struct Mapping {
    /// The path to the runtime's hidden module.
    private: TokenStream,
    /// The arms of a `match` on the value. They call `__new`.
    arms: Vec<TokenStream>,
    /// Constants, each of which is true if the arms change some field.
    reached: Vec<TokenStream>,
    /// Constants, each of which is true if some field holds handles that the arms do not change.
    missed: Vec<TokenStream>,
}

impl Mapping {
    fn new(input: &Input) -> Self {
        let ecs = &input.ecs;
        let mut mapping = Self {
            private: quote!(#ecs::__private),
            arms: Vec::new(),
            reached: Vec::new(),
            missed: Vec::new(),
        };
        match &input.data {
            Data::Struct(data) if is_packed(input) => mapping.add_packed(&data.fields),
            Data::Struct(data) => mapping.add_arm(&quote!(Self), &data.fields),
            Data::Enum(data) => {
                for variant in &data.variants {
                    let name = &variant.ident;
                    mapping.add_arm(&quote!(Self::#name), &variant.fields);
                }
            }
            Data::Union(_) => {}
        }
        mapping
    }

    fn add_arm(&mut self, path: &TokenStream, fields: &Fields) {
        let mut bindings = Vec::new();
        let mut statements = Vec::new();
        for (member, field) in fields.members().zip(fields) {
            if let Some(route) = Route::of(&field.ty) {
                let name = format_ident!("__field{}", bindings.len());
                bindings.push(quote!(#member: #name));
                statements.push(self.follow(&route, &quote!(#name)));
            }
        }
        self.arms
            .push(quote!(#path { #(#bindings,)* .. } => { #(#statements)* }));
    }

    /// The fields of a packed struct cannot be borrowed, so none is reached.
    fn add_packed(&mut self, fields: &Fields) {
        let private = &self.private;
        for handle in fields.iter().filter_map(|field| named_handle(&field.ty)) {
            self.missed
                .push(quote!(<#private::FieldProbe<#handle>>::IS_REACHED));
        }
    }

    /// The statements that change the handles in `value`, which is a mutable reference.
    fn follow(&mut self, route: &Route, value: &TokenStream) -> TokenStream {
        let private = self.private.clone();
        match route {
            Route::Whole(ty) => {
                let probe = quote!(<#private::FieldProbe<#ty>>);
                self.reached.push(quote!(#probe::IS_REACHED));
                self.note_if_missed(ty, &probe);
                quote!(#probe::map_field(#value, __new);)
            }
            Route::Members(members) => members
                .iter()
                .map(|(at, route)| self.follow(route, &quote!(&mut (#value).#at)))
                .collect(),
            Route::Items {
                collection,
                item,
                route,
            } => {
                let probe = quote!(<#private::ItemProbe<#collection, #item>>);
                self.note_if_missed(collection, &probe);
                let statements = self.follow(route, &quote!(__item));
                quote!(#probe::map_items(#value, &mut |__item: &mut #item| { #statements });)
            }
        }
    }

    fn note_if_missed(&mut self, ty: &Type, probe: &TokenStream) {
        let private = &self.private;
        // The first condition tells the library's `Entity` from any other type of that name.
        self.missed.extend(named_handle(ty).map(
            |handle| quote!((<#private::FieldProbe<#handle>>::IS_REACHED && !#probe::IS_REACHED)),
        ));
    }
}

fn is_packed(input: &Input) -> bool {
    let reprs = input
        .attrs
        .iter()
        .filter(|attribute| attribute.path().is_ident("repr"));
    let lists = reprs.filter_map(|attribute| attribute.meta.require_list().ok());
    let mut tokens = lists.flat_map(|list| list.tokens.clone());
    tokens.any(|token| token.to_string() == "packed")
}

/// The statements on the descriptor of a component or a relation that has no `map_entities` of its own.
pub fn setting(input: &Input) -> Option<TokenStream> {
    let Mapping {
        private,
        arms,
        reached,
        missed,
    } = Mapping::new(input);
    if reached.is_empty() && missed.is_empty() {
        return None;
    }
    // The conditions are constants, so a type without handles has no machine code for this.
    let map = (!reached.is_empty()).then(|| {
        quote! {
            if const { #(#reached)||* } {
                __descriptor.map_fields::<Self>(|__value, __new| match __value { #(#arms)* });
            }
        }
    });
    let miss = (!missed.is_empty())
        .then(|| quote!(if const { #(#missed)||* } { __descriptor.has_unreached_field(); }));
    Some(quote!({
        use #private::Unreached as _;
        #map
        #miss
    }))
}

pub fn expand(input: &Input, errors: &mut Errors) -> TokenStream {
    if let Data::Union(data) = &input.data {
        let message = "the handles in a union cannot be found; implement `MapEntities` by hand";
        errors.add(data.union_token, message);
    }
    let Mapping {
        private,
        arms,
        reached,
        missed,
    } = Mapping::new(input);
    let message = format!(
        "a field of `{}` holds handles that the derive cannot reach; implement `MapEntities` by hand",
        input.name
    );
    let check = (!missed.is_empty())
        .then(|| quote!(const { ::core::assert!(!(#(#missed)||*), #message) };));
    let map = (!reached.is_empty()).then(|| quote!(match self { #(#arms)* }));
    let ecs = &input.ecs;
    let header = input.impl_header(quote!(MapEntities), []);
    quote! {
        #[automatically_derived]
        #header {
            fn map_entities(&mut self, __new: &mut dyn ::core::ops::FnMut(#ecs::Entity) -> #ecs::Entity) {
                use #private::Unreached as _;
                #check
                #map
            }
        }
    }
}
