//! Who is asking, which sites they may see, and what they may do.
//!
//! Once an actor has signed in and found a site, a call gets at the table only through `as_admin` or `as_reader`, so it cannot forget to say whom it is for.

use indexwatch_core::settings::check_name;
use indexwatch_jobs::Context;
use indexwatch_store::items::{Site, Token};

use crate::{Error, Result};

/// Someone who has signed in, for the length of one request.
#[derive(Clone)]
pub struct Actor {
    context: Context,
    role: Role,
}

#[derive(Clone)]
pub(crate) enum Role {
    Admin,
    /// May read the token's sites, and change nothing.
    Reader(Token),
}

impl Actor {
    /// For a host that acts on its own behalf. Everyone else signs in through [`crate::Service`].
    pub fn admin(context: Context) -> Self {
        Self::new(context, Role::Admin)
    }

    pub(crate) fn new(context: Context, role: Role) -> Self {
        Self { context, role }
    }

    pub(crate) fn role(&self) -> &Role {
        &self.role
    }

    pub fn is_admin(&self) -> bool {
        matches!(self.role, Role::Admin)
    }

    pub(crate) fn as_admin(&self) -> Result<&Context> {
        match self.role {
            Role::Admin => Ok(&self.context),
            Role::Reader(_) => Err(Error::ReadOnly),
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
        if let Role::Reader(token) = &self.role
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
    Error::NotFound("no site has that id; `indexwatch site list` shows them".into())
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

    pub(crate) fn as_admin(&self) -> Result<Scoped<'_>> {
        Ok(Scoped {
            context: self.actor.as_admin()?,
            site: &self.site,
        })
    }
}
