package io.millrace.cli.server;

import static io.millrace.cli.common.CommandFailure.require;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.millrace.cli.common.CommandFailure;
import io.millrace.common.Outcome;
import io.millrace.core.security.CredentialAdmin;
import io.millrace.metadata.access.ScramUser;
import io.millrace.metadata.image.AccessRecord;
import io.millrace.security.SaslMechanism;
import io.millrace.security.Scram;
import io.millrace.security.ScramCredential;
import java.util.Base64;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parses the values of --add-scram. Error messages never quote a value, since it holds a password. */
final class ScramArguments {
    private static final Pattern USER = Pattern.compile("(?s)\\s*(SCRAM-SHA-(?:256|512))\\s*=\\s*\\[(.*)]\\s*");
    private static final Pattern FIELD =
            Pattern.compile("(?s)\\G\\s*(name|password|salt|saltedpassword|iterations)=(?:\"(.*?)\"|([^,]*))(?:,|\\z)");
    private static final String FORM =
            "--add-scram takes SCRAM-SHA-256=[name=USER,password=PASSWORD], or the same with SCRAM-SHA-512."
                    + " It may also hold iterations, salt, and saltedpassword in place of password. Put a value with a comma in double quotes";

    private ScramArguments() {}

    static Map<ScramUser, ScramCredential> parse(List<String> texts) {
        var users = new LinkedHashMap<ScramUser, ScramCredential>();
        for (String text : texts) {
            Matcher parts = USER.matcher(text);
            require(parts.matches(), FORM);
            SaslMechanism mechanism = requireNonNull(SaslMechanism.named(parts.group(1)));
            Outcome<AccessRecord.CredentialChanged> user = credential(mechanism, fields(parts.group(2)));
            require(user.isOk(), "--add-scram: " + user.message());
            users.put(user.value().user(), requireNonNull(user.value().credential()));
        }
        return users;
    }

    private static Map<String, String> fields(String text) {
        var fields = new HashMap<String, String>();
        int end = 0;
        for (Matcher field = FIELD.matcher(text); field.find(); end = field.end()) {
            fields.put(field.group(1), requireNonNullElse(field.group(2), field.group(3)));
        }
        require(end == text.length(), FORM);
        return fields;
    }

    private static Outcome<AccessRecord.CredentialChanged> credential(
            SaslMechanism mechanism, Map<String, String> fields) {
        String password = fields.getOrDefault("password", "");
        String salted = fields.get("saltedpassword");
        String count = fields.getOrDefault("iterations", String.valueOf(Scram.MIN_ITERATIONS));
        require(
                fields.containsKey("name") && (salted == null ? !password.isEmpty() : fields.containsKey("salt")),
                FORM);
        int iterations = count.matches("\\d{1,5}") ? Integer.parseInt(count) : 0;
        byte[] salt = fields.containsKey("salt") ? decode(fields.get("salt")) : Scram.randomBytes();
        byte[] key = salted == null
                ? new Scram(mechanism).saltedPassword(password, salt, Math.max(1, iterations))
                : decode(salted);
        return CredentialAdmin.toSet(fields.getOrDefault("name", ""), mechanism, iterations, salt, key);
    }

    private static byte[] decode(String text) {
        try {
            require(!text.isEmpty(), FORM);
            return Base64.getDecoder().decode(text);
        } catch (IllegalArgumentException e) {
            throw new CommandFailure("--add-scram takes salt and saltedpassword in Base64");
        }
    }
}
