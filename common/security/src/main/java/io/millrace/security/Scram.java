package io.millrace.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.Base64;
import javax.crypto.Mac;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.PBEKeySpec;
import javax.crypto.spec.SecretKeySpec;
import javax.security.sasl.SaslException;

/** The computations and message syntax of SCRAM (RFC 5802). As in Kafka, names and passwords are plain UTF-8. */
public final class Scram {
    public static final int MIN_ITERATIONS = 4096;
    public static final int MAX_ITERATIONS = 16_384;

    private static final SecureRandom RANDOM = new SecureRandom();
    private static final int RANDOM_BYTES = 24;

    private final int bits;

    public Scram(SaslMechanism mechanism) {
        bits = switch (mechanism) {
            case SCRAM_SHA_256 -> 256;
            case SCRAM_SHA_512 -> 512;
            case PLAIN, OAUTHBEARER, GSSAPI ->
                throw new IllegalArgumentException(mechanism + " is not a SCRAM mechanism");
        };
    }

    /** For a salt or a nonce. */
    public static byte[] randomBytes() {
        var bytes = new byte[RANDOM_BYTES];
        RANDOM.nextBytes(bytes);
        return bytes;
    }

    public static String encode(byte[] bytes) {
        return Base64.getEncoder().encodeToString(bytes);
    }

    public static byte[] decode(String text) throws SaslException {
        try {
            return Base64.getDecoder().decode(text);
        } catch (IllegalArgumentException e) {
            throw malformed();
        }
    }

    static String escape(String name) {
        return name.replace("=", "=3D").replace(",", "=2C");
    }

    public static String unescape(String name) {
        return name.replace("=2C", ",").replace("=3D", "=");
    }

    /** The value of the attribute that must be at this position in a comma-separated message. */
    public static String attribute(String message, int place, char name) throws SaslException {
        String[] attributes = message.split(",", place + 2);
        if (place >= attributes.length || !attributes[place].startsWith(name + "=")) {
            throw malformed();
        }
        return attributes[place].substring(2);
    }

    public static SaslException malformed() {
        return new SaslException("Authentication failed: a SCRAM message is malformed");
    }

    public static byte[] xor(byte[] left, byte[] right) {
        var result = new byte[left.length];
        for (int i = 0; i < result.length; i++) {
            result[i] = (byte) (left[i] ^ right[i]);
        }
        return result;
    }

    public int keyBytes() {
        return bits / Byte.SIZE;
    }

    /** PBKDF2, which takes milliseconds by design. */
    public byte[] saltedPassword(String password, byte[] salt, int iterations) {
        try {
            return SecretKeyFactory.getInstance("PBKDF2WithHmacSHA" + bits)
                    .generateSecret(new PBEKeySpec(password.toCharArray(), salt, iterations, bits))
                    .getEncoded();
        } catch (GeneralSecurityException e) {
            throw missing(e);
        }
    }

    public ScramCredential credential(byte[] saltedPassword, byte[] salt, int iterations) {
        return new ScramCredential(
                salt, iterations, hash(clientKey(saltedPassword)), sign(saltedPassword, "Server Key"));
    }

    public ScramCredential credential(String password, byte[] salt, int iterations) {
        return credential(saltedPassword(password, salt, iterations), salt, iterations);
    }

    byte[] clientKey(byte[] saltedPassword) {
        return sign(saltedPassword, "Client Key");
    }

    public byte[] hash(byte[] bytes) {
        try {
            return MessageDigest.getInstance("SHA-" + bits).digest(bytes);
        } catch (GeneralSecurityException e) {
            throw missing(e);
        }
    }

    public byte[] sign(byte[] key, String text) {
        try {
            var mac = Mac.getInstance("HmacSHA" + bits);
            mac.init(new SecretKeySpec(key, mac.getAlgorithm()));
            return mac.doFinal(text.getBytes(UTF_8));
        } catch (GeneralSecurityException e) {
            throw missing(e);
        }
    }

    private IllegalStateException missing(GeneralSecurityException cause) {
        return new IllegalStateException("This JVM lacks the algorithms for SCRAM-SHA-" + bits, cause);
    }
}
