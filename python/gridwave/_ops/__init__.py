"""Operations from Views to Views, on any device. They take no users' arguments."""
