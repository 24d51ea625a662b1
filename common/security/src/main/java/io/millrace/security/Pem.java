package io.millrace.security;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.spec.InvalidKeySpecException;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import javax.crypto.Cipher;
import javax.crypto.EncryptedPrivateKeyInfo;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.PBEKeySpec;
import org.jspecify.annotations.Nullable;

/** Reads certificates and PKCS #8 keys from PEM text. An exception's message completes a sentence about that text. */
final class Pem {
    private static final Pattern BLOCK =
            Pattern.compile("-----BEGIN\\s*([A-Z0-9 ]+)-----(.*?)-----END", Pattern.DOTALL);
    private static final List<String> KEY_ALGORITHMS = List.of("RSA", "EC", "EdDSA", "RSASSA-PSS", "DSA");

    private Pem() {}

    static List<X509Certificate> certificates(String text) throws GeneralSecurityException {
        var certificates = new ArrayList<X509Certificate>();
        for (byte[] block : blocks(text, "CERTIFICATE")) {
            try {
                certificates.add((X509Certificate)
                        CertificateFactory.getInstance("X.509").generateCertificate(new ByteArrayInputStream(block)));
            } catch (CertificateException e) {
                throw new GeneralSecurityException("holds a damaged certificate", e);
            }
        }
        if (certificates.isEmpty()) {
            throw new GeneralSecurityException("holds no certificate in PEM form");
        }
        return certificates;
    }

    static PrivateKey key(String text, @Nullable String password) throws GeneralSecurityException {
        List<byte[]> plain = blocks(text, "PRIVATE KEY");
        List<byte[]> encrypted = blocks(text, "ENCRYPTED PRIVATE KEY");
        if (plain.isEmpty() && encrypted.isEmpty()) {
            throw new GeneralSecurityException(
                    text.contains(" PRIVATE KEY-----")
                            ? "holds a key that is not in PKCS #8 form; convert it with openssl pkcs8 -topk8"
                            : "holds no private key in PEM form");
        }
        PKCS8EncodedKeySpec key =
                plain.isEmpty() ? decrypt(encrypted.get(0), password) : new PKCS8EncodedKeySpec(plain.get(0));
        for (String algorithm : KEY_ALGORITHMS) {
            try {
                return KeyFactory.getInstance(algorithm).generatePrivate(key);
            } catch (InvalidKeySpecException ofAnotherKind) {
                // Try the next algorithm: the JDK has no API that reads it from a PKCS #8 key.
            }
        }
        throw new GeneralSecurityException("holds a private key that is damaged, or none of " + KEY_ALGORITHMS);
    }

    private static PKCS8EncodedKeySpec decrypt(byte[] block, @Nullable String password)
            throws GeneralSecurityException {
        if (password == null) {
            throw new GeneralSecurityException("holds an encrypted key, which needs ssl.key.password");
        }
        EncryptedPrivateKeyInfo encrypted;
        Cipher cipher;
        try {
            encrypted = new EncryptedPrivateKeyInfo(block);
            // For PBES2, Java 17 names the cipher only in the parameters.
            boolean isPbes2 = Set.of("PBES2", "1.2.840.113549.1.5.13").contains(encrypted.getAlgName());
            String algorithm = isPbes2 ? encrypted.getAlgParameters().toString() : encrypted.getAlgName();
            cipher = Cipher.getInstance(algorithm);
            cipher.init(
                    Cipher.DECRYPT_MODE,
                    SecretKeyFactory.getInstance(algorithm).generateSecret(new PBEKeySpec(password.toCharArray())),
                    encrypted.getAlgParameters());
        } catch (IOException | GeneralSecurityException e) {
            throw new GeneralSecurityException(
                    "holds a key whose encryption Java cannot undo; use openssl pkcs8 -topk8 -v2 aes256", e);
        }
        try {
            return encrypted.getKeySpec(cipher);
        } catch (InvalidKeySpecException e) {
            throw new GeneralSecurityException("holds a key that ssl.key.password does not open", e);
        }
    }

    private static List<byte[]> blocks(String text, String label) throws GeneralSecurityException {
        try {
            return BLOCK.matcher(text)
                    .results()
                    .filter(block -> block.group(1).strip().equals(label))
                    .map(block -> Base64.getMimeDecoder().decode(block.group(2)))
                    .toList();
        } catch (IllegalArgumentException e) {
            throw new GeneralSecurityException("is not valid PEM", e);
        }
    }
}
