/** Verifies OAuth tokens against an identity provider's signing keys. */
@NullMarked
package io.millrace.core.security.oauth;

import org.jspecify.annotations.NullMarked;
