//! `mcp`: the server at `/mcp`, in this process or on another machine, offered on standard input and output.

use std::sync::Arc;

use anyhow::Result;
use axum::http::Method;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ListToolsResult,
    PaginatedRequestParams, ResultType, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::client::Client;

/// It ends when its input does.
pub async fn serve(client: Arc<Client>) -> Result<bool> {
    match Relay(client).serve(rmcp::transport::stdio()).await {
        Ok(running) => drop(running.waiting().await?),
        Err(ServerInitializeError::ConnectionClosed(_)) => {}
        Err(error) => return Err(error.into()),
    }
    Ok(true)
}

struct Relay(Arc<Client>);

fn failure(cause: impl ToString) -> ErrorData {
    ErrorData::internal_error(cause.to_string(), None)
}

impl Relay {
    async fn ask<T: DeserializeOwned>(&self, method: &str, params: Value) -> Result<T, ErrorData> {
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        let mut reply = self
            .0
            .call(Method::POST, "/mcp", &request)
            .await
            .map_err(failure)?;
        if let Some(error) = reply.get("error") {
            return Err(serde_json::from_value(error.clone()).map_err(failure)?);
        }
        serde_json::from_value(reply["result"].take()).map_err(failure)
    }
}

impl ServerHandler for Relay {
    fn get_info(&self) -> ServerConfig {
        indexwatch_web::mcp_description()
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let list: ListToolsResult = self.ask("tools/list", json!({})).await?;
        Ok(indexwatch_web::mcp_tool_list(list.tools))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let params =
            json!({"name": request.name, "arguments": request.arguments.unwrap_or_default()});
        let mut result: CallToolResult = self.ask("tools/call", params).await?;
        // The relayed call is of an older revision, whose results do not say this.
        result.result_type = Some(ResultType::COMPLETE);
        Ok(result.into())
    }
}
