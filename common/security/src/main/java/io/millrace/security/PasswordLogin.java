package io.millrace.security;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A user's name and password, and the SASL mechanism to authenticate with. Thread-safe. */
public final class PasswordLogin extends SaslLogin {
    private record Salting(String salt, int iterations) {}

    private final SaslMechanism mechanism;
    private final String user;
    private final String password;

    /** All brokers send the same salt, so the slow PBKDF2 step is cached and not repeated for each connection. */
    private @Nullable Salting salting;

    private byte[] saltedPassword = {};

    PasswordLogin(SaslMechanism mechanism, String user, String password) {
        this.mechanism = mechanism;
        this.user = user;
        this.password = password;
    }

    static PasswordLogin ofOptions(
            SaslMechanism mechanism, SecurityProperties properties, Map<String, String> options) {
        String user = options.getOrDefault("username", "");
        String password = options.getOrDefault("password", "");
        if (user.isEmpty() || password.isEmpty()) {
            throw new IllegalArgumentException(
                    properties.ownName(JAAS_CONFIG) + " must give a username and a password");
        }
        return new PasswordLogin(mechanism, user, password);
    }

    @Override
    public SaslMechanism mechanism() {
        return mechanism;
    }

    public String user() {
        return user;
    }

    /** The credential against which a server would check this login. */
    public ScramCredential credential(byte[] salt) {
        return new Scram(mechanism).credential(saltedPassword(salt, Scram.MIN_ITERATIONS), salt, Scram.MIN_ITERATIONS);
    }

    @Override
    public SaslClientExchange newExchange(String host) {
        return mechanism.isScram()
                ? new ScramClientExchange(this, Scram.encode(Scram.randomBytes()))
                : () -> completedFuture(("\0" + user + "\0" + password).getBytes(UTF_8));
    }

    synchronized byte[] saltedPassword(byte[] salt, int iterations) {
        var wanted = new Salting(Scram.encode(salt), iterations);
        if (!wanted.equals(salting)) {
            saltedPassword = new Scram(mechanism).saltedPassword(password, salt, iterations);
            salting = wanted;
        }
        return saltedPassword;
    }
}
