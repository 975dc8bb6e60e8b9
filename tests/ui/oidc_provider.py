"""Runs oidc-provider-mock, with its own command line.

Its version 0.3 uses parts of Authlib that version 1.10 has moved. This joins the two, in the provider's process alone.
"""

import runpy
from operator import attrgetter

from authlib.oauth2.rfc6749 import OAuth2Request
from oidc_provider_mock._app import OpenIDCode

if __name__ == "__main__":
    if not hasattr(OAuth2Request, "redirect_uri"):
        OAuth2Request.redirect_uri = property(attrgetter("payload.redirect_uri"))
        OAuth2Request.data = property(attrgetter("payload.data"))
        OpenIDCode.get_client_claims = lambda self, client: {"iss": self.get_jwt_config(None)["iss"]}
        OpenIDCode.resolve_client_private_key = lambda self, client: self.get_jwt_config(None)["key"]
    runpy.run_module("oidc_provider_mock", run_name="__main__")
