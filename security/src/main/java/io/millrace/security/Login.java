package io.millrace.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A user's name and password, and the mechanism to prove them by. Thread-safe. */
public final class Login {
    private record Salting(String salt, int iterations) {}

    private final Mechanism mechanism;
    private final String user;
    private final String password;

    /** All brokers send the same salt, so the slow step is taken once and not for each connection. */
    private @Nullable Salting salting;

    private byte[] saltedPassword = {};

    public Login(Mechanism mechanism, String user, String password) {
        this.mechanism = mechanism;
        this.user = user;
        this.password = password;
    }

    /** Null unless the options of a login module have both parts. */
    public static @Nullable Login of(Mechanism mechanism, @Nullable Map<String, String> options) {
        String user = options == null ? "" : options.getOrDefault("username", "");
        String password = options == null ? "" : options.getOrDefault("password", "");
        return user.isEmpty() || password.isEmpty() ? null : new Login(mechanism, user, password);
    }

    public Mechanism mechanism() {
        return mechanism;
    }

    public String user() {
        return user;
    }

    /** What a server would check this login against. */
    public ScramCredential credential(byte[] salt) {
        return new Scram(mechanism).credential(saltedPassword(salt, Scram.MIN_ITERATIONS), salt, Scram.MIN_ITERATIONS);
    }

    SaslProof newProof() {
        return mechanism.isScram()
                ? new ScramProof(this, Scram.encode(Scram.randomBytes()))
                : () -> ("\0" + user + "\0" + password).getBytes(UTF_8);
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
