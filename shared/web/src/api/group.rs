//! Names each handler once, for the router and for the OpenAPI description.
//!
//! The two are built apart. Describing the routes takes longer than all the rest of a function's cold start, and only
//! `/openapi.json` needs it.

use axum::Router;
use axum::handler::Handler;
use axum::routing::{MethodFilter, on};
use indexwatch_service::Service;
use utoipa::openapi::{HttpMethod, OpenApi};

/// The routes of one file.
pub struct Group {
    pub add_to: fn(Router<Service>) -> Router<Service>,
    pub describe: fn() -> OpenApi,
}

/// Makes a [`Group`] of handlers that have `#[utoipa::path]`, which writes a type `__path_NAME` beside each.
macro_rules! group {
    ($($handler:ident),+ $(,)?) => {
        pastey::paste! {{
            #[derive(utoipa::OpenApi)]
            #[openapi(paths($($handler),+))]
            struct Description;

            $crate::api::group::Group {
                add_to: |mut router| {
                    $(router = $crate::api::group::add(router, [<__path_ $handler>], $handler);)+
                    router
                },
                describe: <Description as utoipa::OpenApi>::openapi,
            }
        }}
    };
}
pub(super) use group;

pub fn add<Path: utoipa::Path, Arguments: 'static>(
    mut router: Router<Service>,
    _: Path,
    handler: impl Handler<Arguments, Service>,
) -> Router<Service> {
    for method in Path::methods() {
        router = router.route(&Path::path(), on(filter_for(method), handler.clone()));
    }
    router
}

fn filter_for(method: HttpMethod) -> MethodFilter {
    match method {
        HttpMethod::Get => MethodFilter::GET,
        HttpMethod::Put => MethodFilter::PUT,
        HttpMethod::Post => MethodFilter::POST,
        HttpMethod::Patch => MethodFilter::PATCH,
        HttpMethod::Delete => MethodFilter::DELETE,
        HttpMethod::Head => MethodFilter::HEAD,
        HttpMethod::Options => MethodFilter::OPTIONS,
        HttpMethod::Trace => MethodFilter::TRACE,
    }
}
