//! Who is asking, which sites they may see, and what they may do.
//!
//! Once an actor has signed in and found a site, a call gets at the table only through `as_admin`, `as_editor` or `as_reader`, so it cannot forget to say whom it is for.

use indexwatch_core::people::{Change, Role, Subject};
use indexwatch_core::settings::check_name;
use indexwatch_core::text::clip;
use indexwatch_jobs::Context;
use indexwatch_store::items::{Site, Token};
use indexwatch_store::keys::timed_id;

use crate::{Error, Result};

/// What the installation's own token is called in the record of changes.
pub(crate) const OWNER: &str = "admin";

/// Someone who has signed in, for the length of one request.
#[derive(Clone)]
pub struct Actor {
    context: Context,
    /// `None` for the installation's own admin token.
    token: Option<Token>,
}

impl Actor {
    /// For a host that acts on its own behalf. Everyone else signs in through [`crate::Service`].
    pub fn admin(context: Context) -> Self {
        Self::new(context, None)
    }

    pub(crate) fn new(context: Context, token: Option<Token>) -> Self {
        Self { context, token }
    }

    pub(crate) fn token(&self) -> Option<&Token> {
        self.token.as_ref()
    }

    pub fn name(&self) -> &str {
        self.token.as_ref().map_or(OWNER, |token| &token.name)
    }

    pub fn role(&self) -> Role {
        self.token.as_ref().map_or(Role::Admin, |token| token.role)
    }

    pub fn is_admin(&self) -> bool {
        self.role() == Role::Admin
    }

    pub(crate) fn as_admin(&self) -> Result<&Context> {
        match self.role() {
            Role::Admin => Ok(&self.context),
            Role::Editor => Err(Error::AdminOnly),
            Role::Viewer => Err(Error::ReadOnly),
        }
    }

    /// Every site, for the quota that they share, with access to those that the actor may see.
    pub(crate) async fn portfolio(&self) -> Result<Portfolio> {
        let all = self.context.sites().await?;
        let visible = all
            .iter()
            .filter_map(|site| self.access_to(site.clone()))
            .collect();
        Ok(Portfolio { all, visible })
    }

    /// To an actor who may not see it, a site does not exist.
    pub async fn site(&self, id: &str) -> Result<SiteAccess> {
        check_name("", id).map_err(|_| no_such_site())?;
        let site = self.context.site(id).await?;
        site.and_then(|site| self.access_to(site))
            .ok_or_else(no_such_site)
    }

    fn access_to(&self, site: Site) -> Option<SiteAccess> {
        if let Some(token) = &self.token
            && token.role != Role::Admin
            && token.sites.iter().all(|granted| granted.uid != site.uid)
        {
            return None;
        }
        Some(SiteAccess {
            actor: self.clone(),
            site,
        })
    }
}

pub(crate) fn no_such_site() -> Error {
    Error::NotFound(
        "no site has that id; the portfolio and `indexwatch site list` show them".into(),
    )
}

pub(crate) struct Portfolio {
    pub all: Vec<Site>,
    pub visible: Vec<SiteAccess>,
}

/// An actor, with one site that they may see.
pub struct SiteAccess {
    actor: Actor,
    site: Site,
}

/// What a call on one site works with.
pub(crate) struct Scoped<'a> {
    pub context: &'a Context,
    pub site: &'a Site,
}

impl SiteAccess {
    pub fn actor(&self) -> &Actor {
        &self.actor
    }

    pub fn is_admin(&self) -> bool {
        self.actor.is_admin()
    }

    pub fn id(&self) -> &str {
        self.site.id()
    }

    pub fn url(&self) -> &str {
        &self.site.settings.url
    }

    pub fn name(&self) -> String {
        self.site.settings.display_name()
    }

    /// Notes that the actor has just done this.
    pub(crate) async fn record(&self, kind: Subject, detail: impl AsRef<str>) -> Result<()> {
        let Scoped { context, site } = self.as_editor()?;
        let change = Change {
            id: timed_id(context.now()),
            at: context.now(),
            by: self.actor.name().to_owned(),
            kind,
            detail: clip(detail.as_ref(), 1000),
        };
        Ok(context
            .store
            .put(&site.keys().change(&change), &change)
            .await?)
    }

    /// With the site as it is now, for a call that has changed it.
    pub(crate) async fn reloaded(&self) -> Result<SiteAccess> {
        self.actor.site(self.id()).await
    }

    pub(crate) fn as_reader(&self) -> Scoped<'_> {
        Scoped {
            context: &self.actor.context,
            site: &self.site,
        }
    }

    /// Only for work that stays within the site: nothing that could reach another client's data, or a secret.
    pub(crate) fn as_editor(&self) -> Result<Scoped<'_>> {
        if self.actor.role() < Role::Editor {
            return Err(Error::ReadOnly);
        }
        Ok(self.as_reader())
    }

    pub(crate) fn as_admin(&self) -> Result<Scoped<'_>> {
        Ok(Scoped {
            context: self.actor.as_admin()?,
            site: &self.site,
        })
    }
}
