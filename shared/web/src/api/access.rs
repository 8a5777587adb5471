//! Credentials and read-only tokens.

use axum::Json;
use axum::http::StatusCode;
use chrono::{DateTime, Utc};
use indexwatch_core::property::Property;
use indexwatch_jobs::manage::{credentials, tokens};
use indexwatch_store::items::{CredentialInfo, Token};
use indexwatch_store::{Page, keys};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::App;
use crate::caller::{Admin, Name};
use crate::error::Result;
use crate::extract::Body;
use crate::paging::{List, Listing, Paging};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(list_credentials))
        .routes(routes!(put_credential, delete_credential))
        .routes(routes!(list_properties))
        .routes(routes!(list_tokens, create_token))
        .routes(routes!(revoke_token))
}

/// List credentials, without their secrets
#[utoipa::path(get, path = "/v1/credentials", params(Paging), responses((status = OK, body = List<CredentialInfo>)))]
async fn list_credentials(
    Admin(context): Admin,
    listing: Listing,
) -> Result<Json<List<CredentialInfo>>> {
    Ok(listing.reply_with(
        context
            .store
            .list(&keys::credentials(), listing.range())
            .await?,
        |info| info,
    ))
}

/// Store a credential
///
/// `kind` is `google` with `key`, `slack` or `github` with `token`, or `webhook` with `url` and `secret`.
#[utoipa::path(put, path = "/v1/credentials/{name}", params(("name" = String, Path)), request_body = Object, responses((status = OK, body = CredentialInfo)))]
async fn put_credential(
    Admin(context): Admin,
    Name(name): Name,
    Body(body): Body<Value>,
) -> Result<Json<CredentialInfo>> {
    Ok(Json(credentials::put(&context, &name, &body).await?))
}

/// Delete a credential that no site uses
#[utoipa::path(delete, path = "/v1/credentials/{name}", params(("name" = String, Path)), responses((status = NO_CONTENT)))]
async fn delete_credential(Admin(context): Admin, Name(name): Name) -> Result<StatusCode> {
    Ok(credentials::delete(&context, &name)
        .await
        .map(|()| StatusCode::NO_CONTENT)?)
}

/// Ask Search Console which properties a key can see
#[utoipa::path(get, path = "/v1/credentials/{name}/properties", params(("name" = String, Path)), responses((status = OK, body = List<Property>)))]
async fn list_properties(
    Admin(context): Admin,
    Name(name): Name,
    listing: Listing,
) -> Result<Json<List<Property>>> {
    Ok(listing.reply(Page {
        items: credentials::properties(&context, &name).await?,
        next: None,
    }))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewToken {
    name: String,
    sites: Vec<String>,
}

#[derive(Serialize, ToSchema)]
struct TokenView {
    name: String,
    sites: Vec<String>,
    created_at: DateTime<Utc>,
    /// Shown once, when the token is made.
    #[serde(skip_serializing_if = "Option::is_none")]
    token: Option<String>,
}

fn token_view(stored: Token, token: Option<String>) -> TokenView {
    TokenView {
        name: stored.name,
        sites: stored.sites.into_iter().map(|(id, _)| id).collect(),
        created_at: stored.created_at,
        token,
    }
}

/// List read-only tokens
#[utoipa::path(get, path = "/v1/tokens", params(Paging), responses((status = OK, body = List<TokenView>)))]
async fn list_tokens(Admin(context): Admin, listing: Listing) -> Result<Json<List<TokenView>>> {
    Ok(listing.reply_with(
        context.store.list(&keys::tokens(), listing.range()).await?,
        |token| token_view(token, None),
    ))
}

/// Make a read-only token for some sites
#[utoipa::path(post, path = "/v1/tokens", request_body = NewToken, responses((status = CREATED, body = TokenView)))]
async fn create_token(
    Admin(context): Admin,
    Body(new): Body<NewToken>,
) -> Result<(StatusCode, Json<TokenView>)> {
    let (token, secret) = tokens::create(&context, &new.name, &new.sites).await?;
    Ok((StatusCode::CREATED, Json(token_view(token, Some(secret)))))
}

/// Revoke a token, and end its dashboard sessions
#[utoipa::path(delete, path = "/v1/tokens/{name}", params(("name" = String, Path)), responses((status = NO_CONTENT)))]
async fn revoke_token(Admin(context): Admin, Name(name): Name) -> Result<StatusCode> {
    Ok(tokens::revoke(&context, &name)
        .await
        .map(|()| StatusCode::NO_CONTENT)?)
}
