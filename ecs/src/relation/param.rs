//! Links as system parameters.

use super::{LinkStore, Links, Relation};
use crate::component::ComponentId;
use crate::system::{Context, ReadToken, SafeParam, Setup, Unavailable, WriteToken, safe_params};

impl<R: Relation> SafeParam for &Links<R> {
    type Param<'w> = &'w Links<R>;
    type State = ReadToken<LinkStore<R>>;

    fn init(setup: &mut Setup<'_>) -> Self::State {
        setup.register(ComponentId::of::<LinkStore<R>>());
        ReadToken::internal(setup)
    }

    #[inline]
    fn get<'w>(
        token: &'w mut Self::State,
        context: Context<'w>,
    ) -> Result<Self::Param<'w>, Unavailable> {
        Ok(LinkStore::links(token.read(context)))
    }
}

impl<R: Relation> SafeParam for &mut Links<R> {
    type Param<'w> = &'w mut Links<R>;
    type State = WriteToken<LinkStore<R>>;

    fn init(setup: &mut Setup<'_>) -> Self::State {
        // The system cannot add the store itself, so make sure that the world has one.
        setup.before_each_call(|world| {
            world.links_mut::<R>();
            Ok(())
        });
        setup.register(ComponentId::of::<LinkStore<R>>());
        WriteToken::internal(setup)
    }

    #[inline]
    fn get<'w>(
        token: &'w mut Self::State,
        context: Context<'w>,
    ) -> Result<Self::Param<'w>, Unavailable> {
        let store = token.write(context).ok_or(Unavailable::Skip)?;
        Ok(&mut store.0)
    }
}

safe_params! {
    #[diagnostic::do_not_recommend] [R: Relation] &Links<R>;
    #[diagnostic::do_not_recommend] [R: Relation] &mut Links<R>;
}
