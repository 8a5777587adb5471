//! Credentials, Google sign-ins and people's tokens.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use indexwatch_api::access::{CredentialInfo, NewToken, Property, TokenPatch, TokenView};
use indexwatch_api::paging::{List, Page, Paging};
use indexwatch_api::sign_in::{SignInAnswer, SignInRequest, SignInStart, SignedIn};
use indexwatch_service::credentials::sign_in;
use indexwatch_service::{Service, credentials, tokens};
use serde_json::Value;

use super::group::{Group, group};
use crate::auth::{Caller, Name};
use crate::error::Result;
use crate::extract::Body;
use crate::paging::Listing;

pub const ROUTES: Group = group!(
    list_credentials,
    put_credential,
    delete_credential,
    list_properties,
    list_tokens,
    create_token,
    change_token,
    revoke_token,
    begin_sign_in,
    finish_sign_in
);

/// List credentials, without their secrets
#[utoipa::path(
    get,
    path = "/v1/credentials",
    params(Paging),
    responses((status = OK, body = List<CredentialInfo>)),
)]
async fn list_credentials(
    Caller(actor): Caller,
    listing: Listing,
) -> Result<Json<List<CredentialInfo>>> {
    Ok(listing.reply(credentials::list(&actor, &listing.page).await?))
}

/// Store a credential
///
/// `kind` is `google` with `key`, `slack` or `github` with `token`, `webhook` with `url` and `secret`, or `smtp` with `url` and `from`.
#[utoipa::path(
    put,
    path = "/v1/credentials/{name}",
    params(("name" = String, Path)),
    request_body = Object,
    responses((status = OK, body = CredentialInfo)),
)]
async fn put_credential(
    Caller(actor): Caller,
    Name(name): Name,
    Body(body): Body<Value>,
) -> Result<Json<CredentialInfo>> {
    Ok(Json(credentials::put(&actor, &name, &body).await?))
}

/// Delete a credential that no site uses
#[utoipa::path(
    delete,
    path = "/v1/credentials/{name}",
    params(("name" = String, Path)),
    responses((status = NO_CONTENT)),
)]
async fn delete_credential(Caller(actor): Caller, Name(name): Name) -> Result<StatusCode> {
    credentials::delete(&actor, &name).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Ask Search Console which properties a key can see
#[utoipa::path(
    get,
    path = "/v1/credentials/{name}/properties",
    params(("name" = String, Path)),
    responses((status = OK, body = List<Property>)),
)]
async fn list_properties(
    Caller(actor): Caller,
    Name(name): Name,
    listing: Listing,
) -> Result<Json<List<Property>>> {
    let items = credentials::properties(&actor, &name).await?;
    Ok(listing.reply(Page { items, next: None }))
}

/// Begin to sign in as a Google user
///
/// Send the user to `address`. Google then sends them to `redirect_uri`, with `state` and `code`.
#[utoipa::path(
    post,
    path = "/v1/google-sign-ins",
    request_body = SignInRequest,
    responses((status = OK, body = SignInStart)),
)]
async fn begin_sign_in(
    State(service): State<Service>,
    Caller(actor): Caller,
    Body(request): Body<SignInRequest>,
) -> Result<Json<SignInStart>> {
    Ok(Json(
        sign_in::begin(&actor, &service.signer().await?, request).await?,
    ))
}

/// Finish a sign-in, and store it as a credential
#[utoipa::path(
    post,
    path = "/v1/google-sign-ins/finish",
    request_body = SignInAnswer,
    responses((status = OK, body = SignedIn)),
)]
async fn finish_sign_in(
    State(service): State<Service>,
    Caller(actor): Caller,
    Body(answer): Body<SignInAnswer>,
) -> Result<Json<SignedIn>> {
    Ok(Json(
        sign_in::finish(&actor, &service.signer().await?, answer).await?,
    ))
}

/// List tokens
#[utoipa::path(
    get,
    path = "/v1/tokens",
    params(Paging),
    responses((status = OK, body = List<TokenView>)),
)]
async fn list_tokens(Caller(actor): Caller, listing: Listing) -> Result<Json<List<TokenView>>> {
    Ok(listing.reply(tokens::list(&actor, &listing.page).await?))
}

/// Make a token for a viewer, an editor or an admin
#[utoipa::path(
    post,
    path = "/v1/tokens",
    request_body = NewToken,
    responses((status = CREATED, body = TokenView)),
)]
async fn create_token(
    Caller(actor): Caller,
    Body(new): Body<NewToken>,
) -> Result<(StatusCode, Json<TokenView>)> {
    Ok((
        StatusCode::CREATED,
        Json(tokens::create(&actor, new).await?),
    ))
}

/// Change a token's role or sites
#[utoipa::path(
    patch,
    path = "/v1/tokens/{name}",
    params(("name" = String, Path)),
    request_body = TokenPatch,
    responses((status = OK, body = TokenView)),
)]
async fn change_token(
    Caller(actor): Caller,
    Name(name): Name,
    Body(patch): Body<TokenPatch>,
) -> Result<Json<TokenView>> {
    Ok(Json(tokens::change(&actor, &name, patch).await?))
}

/// Revoke a token, and end its dashboard sessions
#[utoipa::path(
    delete,
    path = "/v1/tokens/{name}",
    params(("name" = String, Path)),
    responses((status = NO_CONTENT)),
)]
async fn revoke_token(Caller(actor): Caller, Name(name): Name) -> Result<StatusCode> {
    tokens::revoke(&actor, &name).await?;
    Ok(StatusCode::NO_CONTENT)
}
