package io.millrace.security;

import java.net.Socket;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import javax.naming.InvalidNameException;
import javax.naming.ldap.LdapName;
import javax.naming.ldap.Rdn;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.X509ExtendedTrustManager;

/**
 * Checks a server's certificate against a host name that the JDK refuses to compare, such as {@code broker_1}. Every
 * other name, and the chain of trust, are left to the JDK.
 */
final class HostNameTrustManager extends X509ExtendedTrustManager {
    private static final Integer DNS_NAME = 2;

    private final X509ExtendedTrustManager jdk;

    HostNameTrustManager(X509ExtendedTrustManager jdk) {
        this.jdk = jdk;
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String authType, SSLEngine engine)
            throws CertificateException {
        String host = engine.getPeerHost();
        if (isComparedByJdk(host)) {
            jdk.checkServerTrusted(chain, authType, engine);
            return;
        }
        jdk.checkServerTrusted(chain, authType);
        if (namesIn(chain[0]).stream().noneMatch(name -> matches(name, host))) {
            throw new CertificateException("No name matching " + host + " found");
        }
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String authType, Socket socket)
            throws CertificateException {
        jdk.checkServerTrusted(chain, authType, socket);
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String authType) throws CertificateException {
        jdk.checkServerTrusted(chain, authType);
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String authType, SSLEngine engine)
            throws CertificateException {
        jdk.checkClientTrusted(chain, authType, engine);
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String authType, Socket socket)
            throws CertificateException {
        jdk.checkClientTrusted(chain, authType, socket);
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String authType) throws CertificateException {
        jdk.checkClientTrusted(chain, authType);
    }

    @Override
    public X509Certificate[] getAcceptedIssuers() {
        return jdk.getAcceptedIssuers();
    }

    private static boolean isComparedByJdk(String host) {
        try {
            new SNIHostName(host);
            return true;
        } catch (IllegalArgumentException illegal) {
            return host.contains(":"); // An IPv6 address.
        }
    }

    /** As in RFC 2818, the most specific common name counts only in a certificate without DNS names. */
    private static List<String> namesIn(X509Certificate certificate) throws CertificateException {
        Collection<List<?>> alternatives = certificate.getSubjectAlternativeNames();
        List<String> dnsNames = alternatives == null
                ? List.of()
                : alternatives.stream()
                        .filter(name -> DNS_NAME.equals(name.get(0)))
                        .map(name -> String.valueOf(name.get(1)))
                        .toList();
        if (!dnsNames.isEmpty()) {
            return dnsNames;
        }
        try {
            List<Rdn> subject =
                    new LdapName(certificate.getSubjectX500Principal().getName()).getRdns();
            return subject.stream()
                    .filter(part -> part.getType().equalsIgnoreCase("CN"))
                    .map(part -> String.valueOf(part.getValue()))
                    .reduce((general, specific) -> specific)
                    .stream()
                    .toList();
        } catch (InvalidNameException e) {
            throw new CertificateException("Its subject cannot be read", e);
        }
    }

    /** A wildcard stands for the whole of the first label, and for no other. */
    private static boolean matches(String certified, String host) {
        String name = certified.toLowerCase(Locale.ROOT);
        String wanted = host.toLowerCase(Locale.ROOT);
        int firstDot = wanted.indexOf('.');
        return name.equals(wanted) || (firstDot > 0 && name.equals("*" + wanted.substring(firstDot)));
    }
}
