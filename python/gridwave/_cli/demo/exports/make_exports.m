% Writes the files that `gridwave demo` compares with. Those beside this script were written by
% GNU Octave 7.3, not by MATLAB. `make exports` writes them again.

% A beam through a tilted lens, summed onto every fourth pixel of the screen.
n = 128;  p = 6e-6;  f = 0.2;  k = 2*pi/800e-9;  t = 10*pi/180;
pixels = (0:n-1) - n/2;
[x, y] = meshgrid(pixels);
waist = n/5;
spot = exp(-(x.^2 + y.^2)/waist^2 - 1i*k*p*x*tan(t));
beam = [0.2*spot(:), (x(:) + 1i*y(:))/waist.*spot(:), y(:)/waist.*spot(:)];
lens = f - sqrt(f^2 + p^2*((x/cos(t)).^2 + y.^2));

kept = pixels(1:4:end);
U = zeros(numel(kept), numel(kept), 3);
for row = 1:numel(kept)
  for column = 1:numel(kept)
    d = sqrt((f + p*x*tan(t)).^2 + p^2*((x - 4*kept(column)).^2 + (y - 4*kept(row)).^2)) + lens;
    U(row, column, :) = (exp(1i*k*d(:))./d(:)).' * beam;
  end
end
Ez = U(:, :, 1);  Ephi = U(:, :, 2);  Erho = U(:, :, 3);
save('-v7', 'octave_screen.mat', 'Ez', 'Ephi', 'Erho');

% A put on the lesser of two assets, moved to a log grid, padded, and transformed as one vector.
K = 100;
s = K + K/2.5*sinh(linspace(asinh(-2.5), asinh(10), 128));
s([1 end]) = [0 5*K];
[s1, s2] = meshgrid(s);
nodes = min(exp(((0:915) - 457)*2*log(5*K)/916), 5*K);
padded = zeros(1831);
padded(1:916, 1:916) = interp2(s, s, max(K - min(s1, s2), 0), nodes, nodes.');
X = fft(reshape(padded.', [], 1));
X = X(1:3001:floor(end/2) + 1);

parts = {'real', real(X); 'imag', imag(X)};
for part = 1:2
  file = fopen(['octave_spectrum_' parts{part, 1} '.txt'], 'w');
  fprintf(file, 'Written by GNU Octave %s: %s part of every 3001st bin\n', version, parts{part, 1});
  fprintf(file, '%.17g\n', parts{part, 2});
  fclose(file);
end
