package docbarge;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.security.KeyManagementException;
import java.security.NoSuchAlgorithmException;
import java.security.Provider;
import java.security.SecureRandom;
import java.security.Security;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLContextSpi;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLServerSocketFactory;
import javax.net.ssl.SSLSessionContext;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.SSLSocketFactory;
import javax.net.ssl.TrustManager;

/**
 * Java's TLS for clients, with the check of the host name that elasticsearch-hadoop leaves off. The connector
 * takes it by the protocol name "docbarge", so nothing else in the JVM is affected.
 */
public class HostCheckingTls extends SSLContextSpi {
    private final SSLContext usual = SSLContext.getInstance("TLS");

    private HostCheckingTls() throws NoSuchAlgorithmException {}

    @SuppressWarnings("deprecation") // Java 8 has no other constructor
    static void register() {
        Security.addProvider(new Provider("docbarge", 1.0, "TLS that checks host names") {{
            putService(new Service(this, "SSLContext", "docbarge", HostCheckingTls.class.getName(), null, null) {
                @Override
                public Object newInstance(Object unused) throws NoSuchAlgorithmException {
                    return new HostCheckingTls();
                }
            });
        }});
    }

    @Override
    protected void engineInit(KeyManager[] keys, TrustManager[] trust, SecureRandom random)
            throws KeyManagementException {
        usual.init(keys, trust, random);
    }

    @Override
    protected SSLSocketFactory engineGetSocketFactory() {
        return new Sockets(usual.getSocketFactory());
    }

    @Override
    protected SSLSessionContext engineGetClientSessionContext() {
        return usual.getClientSessionContext();
    }

    @Override
    protected SSLSessionContext engineGetServerSessionContext() {
        throw new UnsupportedOperationException();
    }

    @Override
    protected SSLServerSocketFactory engineGetServerSocketFactory() {
        throw new UnsupportedOperationException();
    }

    @Override
    protected SSLEngine engineCreateSSLEngine() {
        throw new UnsupportedOperationException();
    }

    @Override
    protected SSLEngine engineCreateSSLEngine(String host, int port) {
        throw new UnsupportedOperationException();
    }

    private static class Sockets extends SSLSocketFactory {
        private final SSLSocketFactory usual;

        Sockets(SSLSocketFactory usual) {
            this.usual = usual;
        }

        private static Socket checking(Socket socket) {
            SSLParameters parameters = ((SSLSocket) socket).getSSLParameters();
            parameters.setEndpointIdentificationAlgorithm("HTTPS");
            ((SSLSocket) socket).setSSLParameters(parameters);
            return socket;
        }

        @Override
        public Socket createSocket() throws IOException {
            return checking(usual.createSocket());
        }

        @Override
        public Socket createSocket(String host, int port) throws IOException {
            return checking(usual.createSocket(host, port));
        }

        @Override
        public Socket createSocket(InetAddress host, int port) throws IOException {
            return checking(usual.createSocket(host, port));
        }

        @Override
        public Socket createSocket(String host, int port, InetAddress from, int fromPort) throws IOException {
            return checking(usual.createSocket(host, port, from, fromPort));
        }

        @Override
        public Socket createSocket(InetAddress host, int port, InetAddress from, int fromPort) throws IOException {
            return checking(usual.createSocket(host, port, from, fromPort));
        }

        @Override
        public Socket createSocket(Socket plain, String host, int port, boolean closes) throws IOException {
            return checking(usual.createSocket(plain, host, port, closes));
        }

        @Override
        public String[] getDefaultCipherSuites() {
            return usual.getDefaultCipherSuites();
        }

        @Override
        public String[] getSupportedCipherSuites() {
            return usual.getSupportedCipherSuites();
        }
    }
}
